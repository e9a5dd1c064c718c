#include "gpu/graph_stopwatch.hpp"

#include <algorithm>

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

Stopwatch::Batch GraphStopwatch::prepare(const Work& work, std::span<const Bindings> launches,
                                         size_t untimed) {
  const auto record = [&](const Owned<CUevent>& event) {
    CU_CALL(cuEventRecordWithFlags, event.get(), stream_.handle(), CU_EVENT_RECORD_EXTERNAL);
  };
  CU_CALL(cuStreamBeginCapture, stream_.handle(), CU_STREAM_CAPTURE_MODE_RELAXED);
  for (size_t i = 0; i < launches.size(); ++i) {
    if (i == untimed) record(start_);
    stream_.enqueue(work, launches[i]);
  }
  record(stop_);
  CUgraph captured = nullptr;
  CU_CALL(cuStreamEndCapture, stream_.handle(), &captured);
  const Owned<CUgraph> graph(captured, CU_FUNCTION(cuGraphDestroy));

  CUgraphExec instance = nullptr;
  CU_CALL(cuGraphInstantiateWithFlags, &instance, captured, 0);
  return [this, runnable = Owned<CUgraphExec>(instance, CU_FUNCTION(cuGraphExecDestroy))] {
    stream_.run_labelled([&] { CU_CALL(cuGraphLaunch, runnable.get(), stream_.handle()); });
    float milliseconds = 0;
    CU_CALL(cuEventElapsedTime, &milliseconds, start_.get(), stop_.get());
    return 1000.0 * milliseconds;
  };
}

double GraphStopwatch::launch_cost_us() {
  if (!launch_cost_us_) {
    constexpr size_t kLaunches = 64;
    const Batch batch =
        prepare(Launch{embedded_module("verify"), "nothing"}, std::vector<Bindings>(kLaunches), 0);
    launch_cost_us_ = std::min({batch(), batch(), batch()}) / kLaunches;
  }
  return *launch_cost_us_;
}

Clocks GraphStopwatch::clocks() { return read_clocks(uuid_); }

}  // namespace gpumem::gpu
