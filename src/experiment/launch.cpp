#include "experiment/launch.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "util/units.hpp"

namespace gpumem {
namespace {

bool takes(const Launch& launch, BufferId buffer) {
  return std::ranges::any_of(launch.args, [&](const Argument& argument) {
    return std::ranges::count(argument.pointers, buffer, &Argument::Pointer::buffer) > 0;
  });
}

bool takes(const CublasProduct& call, BufferId buffer) {
  return call.a == buffer || call.b == buffer || call.c == buffer;
}

bool takes(const auto& call, BufferId buffer) { return call.to == buffer || call.from == buffer; }

std::string spelled(Dim3 extents) { return fmt::format("{}x{}x{}", extents.x, extents.y, extents.z); }

// Every card has four register files of 16,384 registers in an SM, and gives them to whole warps in eights.
uint64_t threads_that_fit(uint64_t registers) { return 16384 / (32 * round_up(registers, 8)) * 4 * 32; }

std::string refusal_of_cluster(Dim3 cluster, Dim3 grid) {
  constexpr uint64_t kLargestCluster = 8;
  if (cluster.volume() == 0 || cluster.volume() > kLargestCluster)
    return fmt::format("its cluster of {} blocks is past CUDA's portable limit of {}", spelled(cluster),
                       kLargestCluster);
  if (grid.x % cluster.x == 0 && grid.y % cluster.y == 0 && grid.z % cluster.z == 0) return "";
  return fmt::format("its cluster of {} blocks does not divide the grid of {}", spelled(cluster),
                     spelled(grid));
}

}  // namespace

std::string Argument::bound(const Bindings& bindings, const TextureMaker& make_texture) const {
  std::string filled = bytes;
  for (const Pointer& pointer : pointers) {
    const Region region = bindings.at(pointer.buffer.index);
    const uint64_t value =
        pointer.texture_channels > 0 ? make_texture(region, pointer.texture_channels) : region.address;
    std::memcpy(&filled.at(pointer.offset), &value, sizeof value);
  }
  return filled;
}

std::string Launch::beyond_limits() const {
  if (grid.x > INT32_MAX || grid.y > UINT16_MAX || grid.z > UINT16_MAX) {
    return fmt::format("a grid of {} blocks is past CUDA's limit of 2147483647x65535x65535", spelled(grid));
  }
  if (block.x > 1024 || block.y > 1024 || block.z > 64 || block.volume() > 1024) {
    return fmt::format("a block of {} threads is past CUDA's limit of 1024 in all and 64 along z",
                       spelled(block));
  }
  return "";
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
  if (entry.cluster) return refusal_of_cluster(*entry.cluster, grid);
  return entry.needs_cluster ? "it must be launched in clusters: give __cluster_dims__ their size" : "";
}

bool uses(const Work& work, BufferId buffer) {
  return std::visit([&](const auto& alternative) { return takes(alternative, buffer); }, work);
}

}  // namespace gpumem
