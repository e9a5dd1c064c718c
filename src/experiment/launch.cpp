#include "experiment/launch.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "util/units.hpp"

namespace gpumem {
namespace {

std::string spelled(Dim3 extents) { return fmt::format("{}x{}x{}", extents.x, extents.y, extents.z); }

// Every card has four register files of 16,384 registers in an SM, and gives them to whole warps in eights.
uint64_t threads_that_fit(uint64_t registers) { return 16384 / (32 * round_up(registers, 8)) * 4 * 32; }

// A cluster of over 8 blocks is not portable, and needs a launch that says so.
constexpr uint64_t kPortableCluster = 8, kLargestCluster = 16;

std::string refusal_of_cluster(Dim3 cluster, Dim3 grid, uint64_t limit) {
  if (cluster.volume() == 0 || std::max({cluster.x, cluster.y, cluster.z, cluster.volume()}) > limit)
    return fmt::format("its cluster of {} blocks is past CUDA's {}limit of {}", spelled(cluster),
                       limit == kPortableCluster ? "portable " : "", limit);
  if (grid.x % cluster.x == 0 && grid.y % cluster.y == 0 && grid.z % cluster.z == 0) return "";
  return fmt::format("its cluster of {} blocks does not divide the grid of {}", spelled(cluster),
                     spelled(grid));
}

}  // namespace

std::string Launch::beyond_limits() const {
  if (grid.x > INT32_MAX || grid.y > UINT16_MAX || grid.z > UINT16_MAX) {
    return fmt::format("a grid of {} blocks is past CUDA's limit of 2147483647x65535x65535", spelled(grid));
  }
  if (block.x > 1024 || block.y > 1024 || block.z > 64 || block.volume() > 1024) {
    return fmt::format("a block of {} threads is past CUDA's limit of 1024 in all and 64 along z",
                       spelled(block));
  }
  return cluster ? refusal_of_cluster(*cluster, grid, kLargestCluster) : "";
}

std::string Launch::refusal() const {
  if (std::string why = beyond_limits(); !why.empty()) return why;
  const Kernel& entry = module->kernel(kernel);
  if (entry.required_block && block != entry.required_block)
    return fmt::format("its .reqntid requires a block of {}, not {}", spelled(*entry.required_block),
                       spelled(block));
  if (entry.largest_block && block.volume() > entry.largest_block->volume()) {
    return fmt::format("a block of {} threads is past the {} that its launch bounds allow", block.volume(),
                       entry.largest_block->volume());
  }
  if (registers > 0 && block.volume() > threads_that_fit(registers)) {
    return fmt::format(
        "a block of {} threads is past the {} that its {} registers allow; __launch_bounds__({}) makes the "
        "compiler use fewer",
        block.volume(), threads_that_fit(registers), registers, block.volume());
  }
  if (entry.cluster && cluster && cluster != entry.cluster)
    return fmt::format("its __cluster_dims__ require a cluster of {}, not {}", spelled(*entry.cluster),
                       spelled(*cluster));
  if (cluster) return "";
  if (entry.cluster) return refusal_of_cluster(*entry.cluster, grid, kPortableCluster);
  return entry.needs_cluster ? R"(it must be launched in clusters: give their size as "cluster")" : "";
}

}  // namespace gpumem
