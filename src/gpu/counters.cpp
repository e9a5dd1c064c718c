#include "gpu/counters.hpp"

#include "util/error.hpp"

#if __has_include(<cupti_range_profiler.h>)

#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>
#include <fmt/format.h>

#include <cmath>
#include <deque>
#include <map>
#include <ranges>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "gpu/driver.hpp"

namespace gpumem::gpu {
namespace {

constexpr size_t kKernelsOfLibraryCall = 8;

// Each figure is the sum of those of its counters that the chip has. Consumer Blackwell has renamed DRAM's,
// and chips that share the host's memory have none.
struct Source {
  MetricId metric;
  std::vector<std::string> counters;
};

// Each group gets passes of its own. A count of sectors is the sum of L1's hits and misses, so it is exact
// only if both come from one pass, and CUPTI parts them when it has many counters to schedule at once.
const std::vector<std::vector<Source>>& groups_of_figures() {
  static const std::string sectors = "l1tex__t_sectors_pipe_lsu_mem_";
  static const std::string shared = "smsp__sass_l1tex_data_pipe_lsu_wavefronts_mem_shared_op_";
  static const std::string bulk_writes = "l1tex__m_l1tex2xbar_write_sectors_mem_global_op_tma_";
  static const std::vector<std::vector<Source>> table{
      {{"global_load_sectors", {sectors + "global_op_ld"}},
       {"l1_hit_percent", {sectors + "global_op_ld_lookup_hit"}},  // until count() divides it
       {"global_store_sectors", {sectors + "global_op_st"}}},
      {{"local_sectors", {sectors + "local_op_ld", sectors + "local_op_st"}}},
      {{"global_atomic_sectors", {sectors + "global_op_atom", sectors + "global_op_red"}}},
      {{"texture_sectors", {"l1tex__t_sectors_pipe_tex_mem_texture"}}},
      {{"cluster_sectors", {sectors + "dshared"}}},
      {{"shared_load_wavefronts", {shared + "ld", shared + "ldsm"}},
       {"shared_store_wavefronts", {shared + "st", shared + "stsm"}},
       {"shared_atomic_wavefronts", {shared + "atom"}},
       {"async_copy_wavefronts", {shared + "ldgsts"}},
       {"constant_replays", {"sm__idc_divergent_instruction_replays"}},
       {"bulk_load_sectors", {"l1tex__m_xbar2l1tex_read_sectors_mem_global_op_tma_ld"}},
       {"bulk_store_sectors", {bulk_writes + "st", bulk_writes + "red"}},
       {"wgmma_wavefronts", {"l1tex__data_pipe_lsu_wavefronts_mem_shared_op_gmma"}},
       {"l2_read_sectors", {"lts__t_sectors_srcunit_tex_op_read"}},
       {"dram_read_bytes", {"dram__bytes_read", "dram__bytes_op_read"}},
       {"dram_write_bytes", {"dram__bytes_write", "dram__bytes_op_write"}}}};
  return table;
}

const SharedLibrary& cupti() {
  static const SharedLibrary library = [] {
    try {
      return SharedLibrary(fmt::format("libcupti.so.{}", CUDA_VERSION / 1000));
    } catch (const Unsupported& reason) {
      throw Unsupported(
          fmt::format("{}; add the toolkit's extras/CUPTI/lib64 to LD_LIBRARY_PATH", reason.what()));
    }
  }();
  return library;
}

void check_cupti(CUptiResult result, const char* call) {
  if (result == CUPTI_SUCCESS) return;
  if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES) {
    throw Unsupported(
        "the driver keeps them for administrators; run as root (in a container, with CAP_SYS_ADMIN), or load "
        "the nvidia module with NVreg_RestrictProfilingToAdminUsers=0");
  }
  const char* name = "an unknown error";
  GPUMEM_FUNCTION(cupti(), cuptiGetResultString)(result, &name);
  throw Unsupported(fmt::format(
      "{} gave {}; counters need a card that this toolkit knows and no other profiler holds, and a host that "
      "allows them",
      call, name));
}

// Every CUPTI call takes one struct, which begins with its own size. Gives the struct back with its answers.
#define CUPTI_CALL(name, Params, ...)                               \
  [&] {                                                             \
    Params params{.structSize = Params##_STRUCT_SIZE, __VA_ARGS__}; \
    check_cupti(GPUMEM_FUNCTION(cupti(), name)(&params), #name);    \
    return params;                                                  \
  }()

using Image = std::vector<uint8_t>;

}  // namespace

class Counters::Profiler {
 public:
  explicit Profiler(int device_index) {
    CU_CALL(cuCtxGetCurrent, &context_);
    CUPTI_CALL(cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params);
    const char* chip = CUPTI_CALL(cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params,
                                  .deviceIndex = static_cast<size_t>(device_index))
                           .pChipName;
    Image available(
        CUPTI_CALL(cuptiProfilerGetCounterAvailability, CUpti_Profiler_GetCounterAvailability_Params)
            .counterAvailabilityImageSize);
    CUPTI_CALL(cuptiProfilerGetCounterAvailability, CUpti_Profiler_GetCounterAvailability_Params,
               .counterAvailabilityImageSize = available.size(),
               .pCounterAvailabilityImage = available.data());
    host_ = CUPTI_CALL(cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize_Params,
                       .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER, .pChipName = chip,
                       .pCounterAvailabilityImage = available.data())
                .pHostObject;

    add_metrics();
    config_.resize(CUPTI_CALL(cuptiProfilerHostGetConfigImageSize,
                              CUpti_Profiler_Host_GetConfigImageSize_Params, .pHostObject = host_)
                       .configImageSize);
    CUPTI_CALL(cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage_Params,
               .pHostObject = host_, .configImageSize = config_.size(), .pConfigImage = config_.data());
  }

  const Image& collect(size_t most_kernels, const std::function<void()>& reset,
                       const std::function<void()>& run) {
    if (!attached_) attached_ = attach();
    CUpti_RangeProfiler_Object* object = attached_.get();

    data_.resize(CUPTI_CALL(cuptiRangeProfilerGetCounterDataSize,
                            CUpti_RangeProfiler_GetCounterDataSize_Params, .pRangeProfilerObject = object,
                            .pMetricNames = metrics_.data(), .numMetrics = metrics_.size(),
                            .maxNumOfRanges = most_kernels,
                            .maxNumRangeTreeNodes = static_cast<uint32_t>(most_kernels))
                     .counterDataSize);
    CUPTI_CALL(cuptiRangeProfilerCounterDataImageInitialize,
               CUpti_RangeProfiler_CounterDataImage_Initialize_Params, .pRangeProfilerObject = object,
               .counterDataSize = data_.size(), .pCounterData = data_.data());
    CUPTI_CALL(cuptiRangeProfilerSetConfig, CUpti_RangeProfiler_SetConfig_Params,
               .pRangeProfilerObject = object, .configSize = config_.size(), .pConfig = config_.data(),
               .counterDataImageSize = data_.size(), .pCounterDataImage = data_.data(),
               .range = CUPTI_AutoRange, .replayMode = CUPTI_UserReplay, .maxRangesPerPass = most_kernels,
               .numNestingLevels = 1, .minNestingLevel = 1, .targetNestingLevel = 1);

    for (bool done = false; !done;) {
      reset();
      CUPTI_CALL(cuptiRangeProfilerStart, CUpti_RangeProfiler_Start_Params, .pRangeProfilerObject = object);
      run();
      done =
          CUPTI_CALL(cuptiRangeProfilerStop, CUpti_RangeProfiler_Stop_Params, .pRangeProfilerObject = object)
              .isAllPassSubmitted != 0;
    }
    CUPTI_CALL(cuptiRangeProfilerDecodeData, CUpti_RangeProfiler_DecodeData_Params,
               .pRangeProfilerObject = object);
    return data_;
  }

  void detach() { attached_.reset(); }

  // Each counter's sum over the kernels that ran. A counter that the chip could not collect is left out.
  std::map<std::string, double> totals(const Image& data) {
    const size_t kernels =
        CUPTI_CALL(cuptiRangeProfilerGetCounterDataInfo, CUpti_RangeProfiler_GetCounterDataInfo_Params,
                   .pCounterDataImage = data.data(), .counterDataImageSize = data.size())
            .numTotalRanges;
    std::map<std::string, double> sums;
    std::vector<double> values(metrics_.size());
    for (size_t kernel = 0; kernel < kernels; ++kernel) {
      CUPTI_CALL(cuptiProfilerHostEvaluateToGpuValues, CUpti_Profiler_Host_EvaluateToGpuValues_Params,
                 .pHostObject = host_, .pCounterDataImage = data.data(), .counterDataImageSize = data.size(),
                 .rangeIndex = kernel, .ppMetricNames = metrics_.data(), .numMetrics = metrics_.size(),
                 .pMetricValues = values.data());
      for (size_t i = 0; i < values.size(); ++i)
        sums[sum_names_[i].substr(0, sum_names_[i].find('.'))] += values[i];
    }
    std::erase_if(sums, [](const auto& sum) { return !std::isfinite(sum.second); });
    return sums;
  }

 private:
  Owned<CUpti_RangeProfiler_Object*> attach() const {
    return {CUPTI_CALL(cuptiRangeProfilerEnable, CUpti_RangeProfiler_Enable_Params, .ctx = context_)
                .pRangeProfilerObject,
            [](CUpti_RangeProfiler_Object* object) {
              CUpti_RangeProfiler_Disable_Params params{CUpti_RangeProfiler_Disable_Params_STRUCT_SIZE,
                                                        nullptr, object};
              GPUMEM_FUNCTION(cupti(), cuptiRangeProfilerDisable)(&params);
            }};
  }

  void add_metrics() {
    const auto listed = CUPTI_CALL(cuptiProfilerHostGetBaseMetrics, CUpti_Profiler_Host_GetBaseMetrics_Params,
                                   .pHostObject = host_, .metricType = CUPTI_METRIC_TYPE_COUNTER);
    const std::set<std::string_view> known(listed.ppMetricNames, listed.ppMetricNames + listed.numMetrics);
    for (const std::vector<Source>& group : groups_of_figures()) {
      const size_t first = metrics_.size();
      for (const Source& source : group) {
        for (const std::string& counter : source.counters) {
          if (known.contains(counter)) metrics_.push_back(sum_names_.emplace_back(counter + ".sum").c_str());
        }
      }
      if (metrics_.size() == first) continue;
      CUPTI_CALL(cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics_Params,
                 .pHostObject = host_, .ppMetricNames = &metrics_[first],
                 .numMetrics = metrics_.size() - first);
    }
  }

  CUcontext context_ = nullptr;
  CUpti_Profiler_Host_Object* host_ = nullptr;
  std::deque<std::string> sum_names_;
  std::vector<const char*> metrics_;
  Image config_;
  Image data_;  // the profiler may hold on to it while it is attached
  Owned<CUpti_RangeProfiler_Object*> attached_;
};

Counters::Counters(int device_index) : profiler_(std::make_unique<Profiler>(device_index)) {}

Figures Counters::count(size_t steps, const std::function<void()>& reset, const std::function<void()>& run) {
  std::map<std::string, double> totals =
      profiler_->totals(profiler_->collect(steps - 1 + kKernelsOfLibraryCall, reset, run));
  Figures counts;
  for (const auto& [figure, counters] : groups_of_figures() | std::views::join) {
    for (const std::string& counter : counters) {
      if (totals.contains(counter)) counts.add(figure, std::round(totals[counter]));
    }
  }
  const std::optional<double> hits = std::exchange(counts["l1_hit_percent"], std::nullopt),
                              loads = counts["global_load_sectors"];
  if (hits && loads > 0) counts["l1_hit_percent"] = 100 * *hits / *loads;
  return counts;
}

}  // namespace gpumem::gpu

#else

namespace gpumem::gpu {

class Counters::Profiler {
 public:
  void detach() {}
};

Counters::Counters(int /*device_index*/) {
  throw Unsupported(
      "gpumem was built without CUPTI's range profiler; build it with CUPTI of CUDA 12.6 or newer");
}

Figures Counters::count(size_t /*steps*/, const std::function<void()>& /*reset*/,
                        const std::function<void()>& /*run*/) {
  return {};
}

}  // namespace gpumem::gpu

#endif

void gpumem::gpu::Counters::detach() { profiler_->detach(); }

gpumem::gpu::Counters::~Counters() = default;
