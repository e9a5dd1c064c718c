#include "engine/cards.hpp"

#include <unistd.h>

#include <chrono>
#include <csignal>
#include <deque>
#include <thread>

#include "engine/messages.hpp"

namespace gpumem {
namespace {

// A call in a child process, which starts at once.
class Errand {
 public:
  explicit Errand(const std::function<Json()>& call)
      : worker_([&](const Worker::Send& send) {
          const InterruptGuard guard;
          with_post(send, [&](const Post& post) {
            post("pid", getpid());
            post("answer", call());
          });
        }) {}

  // An interrupt is passed on, so that the child can still answer with what it has.
  Json answer() {
    std::optional<pid_t> child;
    while (true) {
      const Worker::Event event = worker_.wait(std::nullopt);
      if (event == Worker::Event::ended)
        throw std::runtime_error("the measuring process ended: " + worker_.how_it_ended());
      if (event != Worker::Event::message) {
        if (child) kill(*child, SIGTERM);
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
        continue;
      }
      const auto [kind, value] = message_from(worker_);
      if (kind == "answer") return value;
      if (kind == "fault") throw std::runtime_error(value.get<std::string>());
      child = value.get<pid_t>();
    }
  }

 private:
  Worker worker_;
};

Json supervised(const Assignment& assignment) {
  const Measurements measured = supervise(assignment.job, assignment.listener);
  return Json::array({measured.device, measured.rows, measured.cut_short});
}

Measurements measurements_in(const Json& answer) { return {answer.at(0), answer.at(1), answer.at(2)}; }

Json answer_of_child(const std::function<Json()>& call, std::optional<int> seconds) {
  Worker worker([&](const Worker::Send& send) {
    const OwnProcessGroup for_compilers;
    with_post(send, [&](const Post& post) { post("answer", call()); });
  });
  const Worker::Event event = worker.wait(seconds);
  if (event == Worker::Event::timed_out) throw NoGpuError(driver_hung(seconds.value_or(0)));
  if (event != Worker::Event::message)
    throw std::runtime_error(event == Worker::Event::ended ? "a child process ended: " + worker.how_it_ended()
                                                           : "interrupted");
  auto [kind, value] = message_from(worker);
  if (kind == "fault") throw std::runtime_error(value.get<std::string>());
  return value;
}

}  // namespace

std::vector<Device> list_cards(const std::function<std::vector<Device>()>& list, int timeout_seconds) {
  return answer_of_child([&] { return Json(list()); }, seconds_to_start(timeout_seconds));
}

std::string text_from_child(const std::function<std::string()>& write) {
  return answer_of_child(write, std::nullopt);
}

std::vector<Measurements> supervise_all(const std::vector<Assignment>& assignments, bool together) {
  // Workers cannot be forked from threads, so each card's supervisor is a process.
  std::deque<Errand> errands;
  for (size_t i = 0; together && i < assignments.size(); ++i)
    errands.emplace_back([&] { return supervised(assignments[i]); });

  std::vector<Measurements> all(assignments.size());
  std::vector<std::exception_ptr> errors;
  for (size_t i = 0; i < all.size(); ++i) {
    try {
      all[i] = together ? measurements_in(errands[i].answer())
                        : supervise(assignments[i].job, assignments[i].listener);
    } catch (const std::exception& error) {
      errors.push_back(std::current_exception());
      all[i].cut_short = error.what();
    }
  }
  if (errors.size() == all.size()) std::rethrow_exception(errors.at(0));
  return all;
}

}  // namespace gpumem
