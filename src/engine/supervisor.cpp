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
  std::unique_ptr<Executor> executor;
  const Watcher watch = [&](const Activity& activity) {
    if (activity.variant != nullptr) executor->label(activity.variant->name);
    post("activity",
         {{"kind", activity.kind}, {"variant", activity.variant != nullptr ? activity.variant->name : ""}});
  };
  executor = job.open(warn);
  post("device", executor->device());
  const std::vector<Experiment> plan = watched(watch, {Activity::Kind::host}, [&] {
    const OwnProcessGroup for_compilers;
    return job.plan(executor->device());
  });

  Runner runner(*executor, job.settings, watch, warn, job.open_tracer);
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
    doing_ = Activity::Kind::start;
    busy_.clear();
    for (bool alive = true; alive;) {
      switch (worker.wait(seconds_allowed())) {
        case Worker::Event::message: alive = handle(message_from(worker)); break;
        case Worker::Event::ended:
          // Its end is awaited, so that a profiler can write its report and the card is free for the next
          // run.
          if (const std::string how = worker.how_it_ended(); !finished_)
            blame("the measuring process ended: " + how);
          return;
        case Worker::Event::timed_out: return give_up();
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
    if (kind == "activity") value.at("kind").get_to(doing_), value.at("variant").get_to(busy_);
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
    if (busy_.empty()) throw std::runtime_error(what);
    position_.casualties[busy_] = what;
  }

  std::optional<int> seconds_allowed() const {
    constexpr int kForBookkeeping = 60;
    if (!job_.time_limited || doing_ == Activity::Kind::host) return std::nullopt;
    const int timeout = job_.settings.timeout_seconds;
    if (doing_ == Activity::Kind::launch) return timeout;
    return std::max(seconds_to_start(timeout), doing_ == Activity::Kind::start ? 0 : kForBookkeeping);
  }

  void give_up() {
    if (finished_) return;  // only the driver's closing hangs
    if (busy_.empty()) throw NoGpuError(driver_hung(*seconds_allowed()));
    blame(fmt::format("did not end within {} s; --timeout allows more", *seconds_allowed()));
  }

  const Job& job_;
  const Listener& listener_;
  Measurements measurements_;
  Position position_;
  Activity::Kind doing_ = Activity::Kind::start;
  std::string busy_;  // the variant that it does that for, if any
  std::set<std::string> warned_;
  bool started_ = false;
  bool finished_ = false;
};

}  // namespace

std::string driver_hung(int seconds) {
  return fmt::format(
      "the NVIDIA driver did not answer within {} s; check it with nvidia-smi, or allow more with --timeout",
      seconds);
}

Measurements supervise(const Job& job, const Listener& listener) { return Supervisor(job, listener).run(); }

}  // namespace gpumem
