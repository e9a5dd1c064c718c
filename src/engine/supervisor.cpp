#include "engine/supervisor.hpp"

#include <fmt/format.h>

#include <set>

#include "engine/messages.hpp"

namespace gpumem {
namespace {

// Where the next child takes over.
struct Position {
  size_t experiment = 0;
  Casualties casualties;
};

void work(const Job& job, const Position& from, const Post& post) {
  const Runner::Warn warn = [&](const std::string& text) { post("warning", text); };
  const std::unique_ptr<Executor> executor = job.open(warn);
  post("device", executor->device());
  const std::vector<Experiment> plan = job.plan(executor->device());

  const Watcher watch = [&](const Variant* variant) {
    if (variant == nullptr) return post("idle", {});
    executor->label(variant->name);
    // A library's first call may load hundreds of megabytes.
    post("busy", {{"variant", variant->name}, {"limited", std::holds_alternative<Launch>(variant->work)}});
  };
  Runner runner(*executor, job.settings, watch, warn);
  for (size_t i = from.experiment; i < plan.size(); ++i) {
    post("start", {{"total", plan.size()}, {"what", plan[i].suite + " " + format_params(plan[i].params)}});
    try {
      post("rows", runner.run(plan[i], i == from.experiment ? from.casualties : Casualties()));
    } catch (const std::exception& fault) {
      post("fault", fault.what());  // before the executor is closed, which may not return
      return;
    }
  }
  post("done", {});
}

class Supervisor {
 public:
  Supervisor(const Job& job, const Listener& listener) : job_(job), listener_(listener) {}

  Measurements run() {
    try {
      while (!finished_) follow_one_worker();
    } catch (const std::exception& error) {
      if (!started_) throw;
      measurements_.cut_short = error.what();
    }
    return measurements_;
  }

 private:
  void follow_one_worker() {
    Worker worker([&](const Worker::Send& send) {
      with_post(send, [&](const Post& post) { work(job_, position_, post); });
    });
    busy_.reset();
    for (bool alive = true; alive;) {
      const bool limited = job_.time_limited && busy_ && busy_->limited;
      switch (worker.wait(limited ? std::optional(job_.settings.timeout_seconds) : std::nullopt)) {
        case Worker::Event::message: alive = handle(message_from(worker)); break;
        case Worker::Event::ended:
          // Its end is awaited, so that a profiler can write its report and the card is free for the next
          // run.
          if (const std::string how = worker.how_it_ended(); !finished_)
            blame("the measuring process ended: " + how);
          return;
        case Worker::Event::timed_out:
          return blame(
              fmt::format("did not end within {} s; --timeout allows more", job_.settings.timeout_seconds));
        case Worker::Event::interrupted:
          if (!finished_) measurements_.cut_short = "interrupted";
          finished_ = true;
          return;
      }
    }
  }

  // False if the worker is of no more use.
  bool handle(const Message& message) {
    const auto& [kind, value] = message;
    if (kind == "fault") blame(value);
    if (kind == "device") value.get_to(measurements_.device);
    if (kind == "warning" && warned_.insert(value).second) listener_.warning(value);
    if (kind == "busy") busy_ = {value.at("variant"), value.at("limited")};
    if (kind == "idle") busy_.reset();
    if (kind == "done") finished_ = true;
    if (kind == "start") {
      started_ = true;
      listener_.progress(position_.experiment, value.at("total"), value.at("what"));
    }
    if (kind == "rows") {
      for (const Json& row : value) measurements_.rows.push_back(row);
      position_ = {position_.experiment + 1};
    }
    return kind != "fault";
  }

  // Trouble while no variant runs is the machine's, and trying again would only repeat it.
  void blame(const std::string& what) {
    if (!busy_) throw std::runtime_error(what);
    position_.casualties[busy_->variant] = what;
  }

  struct Busy {
    std::string variant;
    bool limited;
  };

  const Job& job_;
  const Listener& listener_;
  Measurements measurements_;
  Position position_;
  std::optional<Busy> busy_;
  std::set<std::string> warned_;
  bool started_ = false;
  bool finished_ = false;
};

}  // namespace

Measurements supervise(const Job& job, const Listener& listener) { return Supervisor(job, listener).run(); }

}  // namespace gpumem
