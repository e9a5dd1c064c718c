#include "gpu/graph_stopwatch.hpp"

#include <algorithm>
#include <chrono>

#include "util/statistics.hpp"
#include "gpu/nvml.hpp"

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

// The events take some 2 µs themselves, which would double the time of one short launch.
Stopwatch::Batch GraphStopwatch::prepare(const Work& work, std::span<const Bindings> launches,
                                         size_t untimed) {
  return [batch = between_events(work, launches, untimed), of_events = costs().events_us] {
    const double elapsed = batch();
    return std::max(elapsed - of_events, elapsed / 8);  // a time stays positive however the events jitter
  };
}

// Some large copies take a quarter longer in a graph than as plain calls, while small plain calls wait for
// the host. A ceiling must be the faster of the two.
Stopwatch::Batch GraphStopwatch::between_events(const Work& work, std::span<const Bindings> launches,
                                                size_t untimed) {
  if (const auto* launch = std::get_if<Launch>(&work)) {
    for (const Bindings& bindings : launches) stream_.bind(*launch, bindings);
  }
  const auto enqueue = [this, work, untimed,
                        all = std::vector(launches.begin(), launches.end())](unsigned flags) {
    for (size_t i = 0; i < untimed; ++i) {
      stream_.enqueue(work, all[i]);
      stream_.restore_variables(work);
    }
    stream_.enqueue(empty_launch(), {});  // the events cost the same only if the same comes before them
    CU_CALL(cuEventRecordWithFlags, start_.get(), stream_.handle(), flags);
    for (size_t i = untimed; i < all.size(); ++i) stream_.enqueue(work, all[i]);
    CU_CALL(cuEventRecordWithFlags, stop_.get(), stream_.handle(), flags);
    stream_.restore_variables(work);
  };
  Batch graph = timed(captured([&] { enqueue(CU_EVENT_RECORD_EXTERNAL); }));
  if (!std::holds_alternative<MemcpyCall>(work)) return graph;
  const Batch calls = timed([enqueue] { enqueue(CU_EVENT_RECORD_DEFAULT); });
  return std::min(calls(), calls()) < 0.98 * std::min(graph(), graph()) ? calls : graph;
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
    const Batch batch = between_events(empty_launch(), std::vector<Bindings>(launches), 0);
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
