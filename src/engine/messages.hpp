#pragma once

// What a child process tells its parent. Each message is {kind: value}.

#include <nlohmann/json.hpp>

#include <functional>
#include <string>

#include "engine/worker.hpp"
#include "results/result_json.hpp"
#include "util/error.hpp"

namespace gpumem {

using Post = std::function<void(const char* kind, const Json& value)>;

// A worker's body. What `work` throws becomes the message "bad_input", "no_gpu" or "fault".
inline void with_post(const Worker::Send& send, const std::function<void(const Post&)>& work) {
  const Post post = [&](const char* kind, const Json& value) {
    std::string message;
    Json::to_cbor({{kind, value}}, message);
    send(message);
  };
  try {
    work(post);
  } catch (const InputError& error) {
    post("bad_input", error.what());
  } catch (const NoGpuError& error) {
    post("no_gpu", error.what());
  } catch (const std::exception& error) {
    post("fault", error.what());
  }
}

struct Message {
  std::string kind;
  Json value;
};

// The worker's last message. Throws its InputError or NoGpuError.
inline Message message_from(const Worker& worker) {
  Json json = Json::from_cbor(worker.message());
  Message message{json.begin().key(), std::move(json.front())};
  if (message.kind == "bad_input") throw InputError(message.value.get<std::string>());
  if (message.kind == "no_gpu") throw NoGpuError(message.value.get<std::string>());
  return message;
}

}  // namespace gpumem
