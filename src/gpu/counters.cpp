#include "gpu/counters.hpp"

#include "util/error.hpp"

#if __has_include(<cupti_range_profiler.h>)

#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>
#include <fmt/format.h>

#include <cmath>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "gpu/driver.hpp"

namespace gpumem::gpu {
namespace {

constexpr size_t kKernelsOfLibraryCall = 8;

constexpr const char* kGlobalLoads = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld";
constexpr const char* kGlobalLoadHits = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_hit";

// Each figure is the sum of those of its counters that the chip has. Consumer Blackwell has renamed DRAM's,
// and chips that share the host's memory have none.
struct Source {
  MetricId metric;
  std::vector<std::string> counters;
};

const std::vector<Source>& figures() {
  static const std::string shared = "smsp__sass_l1tex_data_pipe_lsu_wavefronts_mem_shared_op_";
  static const std::vector<Source> table{
      {"global_load_sectors", {kGlobalLoads}},
      {"global_store_sectors", {"l1tex__t_sectors_pipe_lsu_mem_global_op_st"}},
      {"local_sectors",
       {"l1tex__t_sectors_pipe_lsu_mem_local_op_ld", "l1tex__t_sectors_pipe_lsu_mem_local_op_st"}},
      {"shared_load_wavefronts", {shared + "ld", shared + "ldsm"}},
      {"shared_store_wavefronts", {shared + "st", shared + "stsm"}},
      {"l2_read_sectors", {"lts__t_sectors_srcunit_tex_op_read"}},
      {"dram_read_bytes", {"dram__bytes_read", "dram__bytes_op_read"}},
      {"dram_write_bytes", {"dram__bytes_write", "dram__bytes_op_write"}}};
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

    choose_metrics();
    CUPTI_CALL(cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics_Params,
               .pHostObject = host_, .ppMetricNames = metrics_.data(), .numMetrics = metrics_.size());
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

  void choose_metrics() {
    std::set<std::string> wanted{kGlobalLoadHits};
    for (const auto& [figure, counters] : figures()) wanted.insert(counters.begin(), counters.end());
    const auto listed = CUPTI_CALL(cuptiProfilerHostGetBaseMetrics, CUpti_Profiler_Host_GetBaseMetrics_Params,
                                   .pHostObject = host_, .metricType = CUPTI_METRIC_TYPE_COUNTER);
    for (size_t i = 0; i < listed.numMetrics; ++i) {
      if (wanted.contains(listed.ppMetricNames[i]))
        sum_names_.push_back(listed.ppMetricNames[i] + std::string(".sum"));
    }
    for (const std::string& name : sum_names_) metrics_.push_back(name.c_str());
  }

  CUcontext context_ = nullptr;
  CUpti_Profiler_Host_Object* host_ = nullptr;
  std::vector<std::string> sum_names_;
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
  for (const auto& [figure, counters] : figures()) {
    for (const std::string& counter : counters) {
      if (totals.contains(counter)) counts.add(figure, std::round(totals[counter]));
    }
  }
  if (totals.contains(kGlobalLoadHits) && totals[kGlobalLoads] > 0) {
    counts["l1_hit_percent"] = 100 * totals[kGlobalLoadHits] / totals[kGlobalLoads];
  }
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
