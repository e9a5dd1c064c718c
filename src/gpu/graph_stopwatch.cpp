#include "gpu/graph_stopwatch.hpp"

#include <algorithm>
#include <chrono>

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

// Some large copies take a quarter longer in a graph than as plain calls, while small plain calls wait for
// the host. A ceiling must be the faster of the two.
Stopwatch::Batch GraphStopwatch::prepare(const Work& work, std::span<const Bindings> launches,
                                         size_t untimed) {
  if (const auto* launch = std::get_if<Launch>(&work)) {
    for (const Bindings& bindings : launches) stream_.bind(*launch, bindings);
  }
  const auto enqueue = [this, work, untimed,
                        all = std::vector(launches.begin(), launches.end())](unsigned flags) {
    for (size_t i = 0; i < all.size(); ++i) {
      if (i == untimed) CU_CALL(cuEventRecordWithFlags, start_.get(), stream_.handle(), flags);
      stream_.enqueue(work, all[i]);
    }
    CU_CALL(cuEventRecordWithFlags, stop_.get(), stream_.handle(), flags);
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

double GraphStopwatch::launch_cost_us() {
  if (!launch_cost_us_) {
    constexpr size_t kLaunches = 64;
    const Batch batch = prepare(empty_launch(), std::vector<Bindings>(kLaunches), 0);
    launch_cost_us_ = std::min({batch(), batch(), batch()}) / kLaunches;
  }
  return *launch_cost_us_;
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
