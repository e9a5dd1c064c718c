#include "core/launch.hpp"

#include <fmt/format.h>

#include <algorithm>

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
    return fmt::format("a grid of {}x{}x{} blocks is past CUDA's limit of 2147483647x65535x65535", grid.x,
                       grid.y, grid.z);
  }
  if (block.x > 1024 || block.y > 1024 || block.z > 64 || block.volume() > 1024) {
    return fmt::format("a block of {}x{}x{} threads is past CUDA's limit of 1024 in all and 64 along z",
                       block.x, block.y, block.z);
  }
  return "";
}

bool uses(const Work& work, BufferId buffer) {
  return std::visit([&](const auto& alternative) { return takes(alternative, buffer); }, work);
}

}  // namespace gpumem
