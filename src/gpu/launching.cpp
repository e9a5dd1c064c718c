#include "gpu/launching.hpp"

#include <fmt/format.h>

#include "util/error.hpp"
#include "util/units.hpp"

namespace gpumem::gpu {
namespace {

int attribute(CUfunction function, CUfunction_attribute which) {
  int value = 0;
  CU_CALL(cuFuncGetAttribute, &value, which, function);
  return value;
}

class Configuration {
 public:
  Configuration(const Launch& launch, CUstream stream) {
    const auto narrow = [](uint64_t extent) { return static_cast<unsigned>(extent); };
    if (const std::optional<Dim3>& cluster = launch.cluster) {
      attributes_.emplace_back(CUlaunchAttribute{CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION}).value.clusterDim = {
          narrow(cluster->x), narrow(cluster->y), narrow(cluster->z)};
    }
    if (launch.cooperative)
      attributes_.emplace_back(CUlaunchAttribute{CU_LAUNCH_ATTRIBUTE_COOPERATIVE}).value.cooperative = 1;
    config_ = {narrow(launch.grid.x),       narrow(launch.grid.y),
               narrow(launch.grid.z),       narrow(launch.block.x),
               narrow(launch.block.y),      narrow(launch.block.z),
               narrow(launch.shared_bytes), stream,
               attributes_.data(),          narrow(attributes_.size())};
  }
  Configuration(const Configuration&) = delete;
  Configuration& operator=(const Configuration&) = delete;

  const CUlaunchConfig* get() const { return &config_; }

 private:
  std::vector<CUlaunchAttribute> attributes_;
  CUlaunchConfig config_{};
};

// The blocks of a cluster, and all those of a cooperative launch, must be on the card together.
void check_residence(CUfunction kernel, const Launch& launch, uint64_t resident_blocks) {
  if (launch.cluster) {
    CU_CALL(cuFuncSetAttribute, kernel, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
    int clusters = 0;
    CU_FUNCTION(cuOccupancyMaxActiveClusters)(&clusters, kernel, Configuration(launch, nullptr).get());
    if (clusters == 0)
      throw Unsupported(
          fmt::format("this card has no room for a cluster of {} such blocks", launch.cluster->volume()));
    resident_blocks = clusters * launch.cluster->volume();
  }
  if (launch.cooperative && launch.grid.volume() > resident_blocks)
    throw Unsupported(too_many_to_cooperate(launch.grid.volume(), resident_blocks));
}

}  // namespace

Figures ready_kernel(CUfunction kernel, const Launch& launch, const Device& device) {
  const int registers = attribute(kernel, CU_FUNC_ATTRIBUTE_NUM_REGS);
  const uint64_t shared_bytes = attribute(kernel, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) + launch.shared_bytes;
  const uint64_t most_threads = attribute(kernel, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  if (const std::string why = launch.refusal(); !why.empty()) throw Unsupported(why);
  if (shared_bytes > device.shared_bytes_per_block) throw Unsupported(too_much_shared(shared_bytes, device));
  if (launch.block.volume() > most_threads) {
    throw Unsupported(
        fmt::format("a block of {} threads is past the {} that its {} registers or its launch bounds allow",
                    launch.block.volume(), most_threads, registers));
  }

  // Another variant may launch the same kernel with more.
  const int dynamic_bytes = static_cast<int>(launch.shared_bytes);
  if (dynamic_bytes > attribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)) {
    CU_CALL(cuFuncSetAttribute, kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, dynamic_bytes);
  }
  const int threads = static_cast<int>(launch.block.volume());
  int blocks = 0;
  CU_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, kernel, threads, launch.shared_bytes);
  check_residence(kernel, launch, static_cast<uint64_t>(blocks) * device.multiprocessors);
  const double grid_per_sm = static_cast<double>(launch.grid.volume()) / device.multiprocessors;
  const double warps = std::min<double>(blocks, grid_per_sm) * static_cast<double>(divide_up(threads, 32));
  return {{"registers", registers},
          {"shared_bytes", shared_bytes},
          {"local_bytes", attribute(kernel, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)},
          {"occupancy", 32.0 * warps / device.threads_per_multiprocessor}};
}

void launch_kernel(CUfunction kernel, const Launch& launch, std::vector<std::string> arguments,
                   CUstream stream) {
  std::vector<void*> pointers(arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) pointers[i] = arguments[i].data();
  CU_CALL(cuLaunchKernelEx, Configuration(launch, stream).get(), kernel, pointers.data(), nullptr);
}

}  // namespace gpumem::gpu
