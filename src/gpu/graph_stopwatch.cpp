#include "gpu/graph_stopwatch.hpp"

#include <algorithm>
#include <chrono>

#include "gpu/nvml.hpp"
#include "util/statistics.hpp"

namespace gpumem::gpu {
namespace {

Owned<CUevent> make_event() {
  CUevent event = nullptr;
  CU_CALL(cuEventCreate, &event, CU_EVENT_DEFAULT);
  return {event, CU_FUNCTION(cuEventDestroy)};
}

}  // namespace

GraphStopwatch::GraphStopwatch(Stream& stream, std::string uuid)
    : stream_(stream), uuid_(std::move(uuid)), start_(make_event()), stop_(make_event()) {}

Stopwatch::Batch GraphStopwatch::prepare(const Work& work, const Rotation& rotation,
                                         std::function<void()> flush) {
  for (const Bindings& bindings : rotation.copies) stream_.prepare(work, bindings);
  Batch batch = in_graph(work, rotation);

  // Some large copies take a quarter longer in a graph than as plain calls, while small plain calls wait for
  // the host. A ceiling must be the faster of the two.
  if (std::ranges::all_of(work.timed, [](const Step& step) { return std::holds_alternative<Copy>(step); })) {
    const Batch calls = timed(turns(work, rotation, CU_EVENT_RECORD_DEFAULT));
    if (std::min(calls(), calls()) < 0.98 * std::min(batch(), batch())) batch = calls;
  }

  return
      [this, work, batch, flush = std::move(flush), copies = rotation.copies, of_events = costs().events_us] {
        for (const Bindings& bindings : copies) stream_.enqueue_before(work, bindings);
        flush();
        const double elapsed = batch();
        for (const Bindings& bindings : copies) stream_.enqueue_after(work, bindings);
        stream_.restore_variables(work);
        if (work.has_untimed_part()) stream_.wait();

        // The events take some 2 µs themselves, which would double the time of one short launch. A time stays
        // positive however they jitter.
        return std::max(elapsed - of_events, elapsed / 8);
      };
}

GraphStopwatch::Enqueue GraphStopwatch::turns(const Work& work, const Rotation& rotation,
                                              unsigned event_flags) {
  return [this, work, rotation, event_flags] {
    const auto take_turn = [&](size_t i) {
      stream_.enqueue_timed(work, rotation.copies[i % rotation.copies.size()]);
    };
    for (size_t i = 0; i < rotation.untimed; ++i) {
      take_turn(i);
      if (!work.has_untimed_part()) stream_.restore_variables(work);
    }
    stream_.enqueue(empty_launch(), {});  // the events cost the same only if the same comes before them
    CU_CALL(cuEventRecordWithFlags, start_.get(), stream_.handle(), event_flags);
    for (size_t i = 0; i < rotation.timed; ++i) take_turn(rotation.untimed + i);
    CU_CALL(cuEventRecordWithFlags, stop_.get(), stream_.handle(), event_flags);
  };
}

Stopwatch::Batch GraphStopwatch::in_graph(const Work& work, const Rotation& rotation) {
  return timed(captured(turns(work, rotation, CU_EVENT_RECORD_EXTERNAL)));
}

GraphStopwatch::Enqueue GraphStopwatch::captured(const Enqueue& enqueue) {
  CU_CALL(cuStreamBeginCapture, stream_.handle(), CU_STREAM_CAPTURE_MODE_RELAXED);
  enqueue();
  CUgraph captured = nullptr;
  CU_CALL(cuStreamEndCapture, stream_.handle(), &captured);
  const Owned<CUgraph> graph(captured, CU_FUNCTION(cuGraphDestroy));

  CUgraphExec instance = nullptr;
  CU_CALL(cuGraphInstantiateWithFlags, &instance, captured, 0);
  return [this, runnable = Owned<CUgraphExec>(instance, CU_FUNCTION(cuGraphExecDestroy))] {
    CU_CALL(cuGraphLaunch, runnable.get(), stream_.handle());
  };
}

Stopwatch::Batch GraphStopwatch::timed(Enqueue enqueue) {
  return [this, enqueue = std::move(enqueue)] {
    stream_.run_labelled(enqueue);
    float milliseconds = 0;
    CU_CALL(cuEventElapsedTime, &milliseconds, start_.get(), stop_.get());
    return 1000.0 * milliseconds;
  };
}

const GraphStopwatch::Costs& GraphStopwatch::costs() {
  if (costs_) return *costs_;
  const auto time_of = [&](size_t launches) {
    const Batch batch = in_graph(empty_launch(), {{Bindings()}, 0, launches});
    std::vector<double> times(9);
    std::ranges::generate(times, batch);
    return median_of(times).value;
  };
  constexpr size_t kMany = 64;
  constexpr double kSlowestEventsUs = 10;  // more is another process's work
  const double one = time_of(1);
  const double launch_us = (time_of(1 + kMany) - one) / kMany;
  return costs_.emplace(Costs{launch_us, std::clamp(one - launch_us, 0.0, kSlowestEventsUs)});
}

// A round trip takes some 10 µs, and a process's turn about 2 ms. The host alone seldom delays two trips in a
// row.
bool GraphStopwatch::has_to_wait() {
  const auto is_slow = [&] {
    const auto start = std::chrono::steady_clock::now();
    stream_.enqueue(empty_launch(), {});
    stream_.wait();
    return std::chrono::steady_clock::now() - start > std::chrono::microseconds(500);
  };
  const bool first_was_slow = is_slow();
  return first_was_slow && is_slow();
}

Clocks GraphStopwatch::clocks() { return read_clocks(uuid_); }

}  // namespace gpumem::gpu
