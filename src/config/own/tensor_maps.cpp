#include "config/own/tensor_maps.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "config/own/buffers.hpp"
#include "experiment/dtype.hpp"

namespace gpumem::own {
namespace {

constexpr uint64_t kAlignment = 16;  // of the tensor, its strides and the rows of its box
constexpr int64_t kLongestAxis = int64_t{1} << 32, kLongestBox = 256, kLongestStride = (int64_t{1} << 40) - 1;

uint32_t one_of(const Point& point, const std::optional<Formula>& formula,
                std::initializer_list<int64_t> choices) {
  const int64_t value = formula ? point.integer(*formula) : 0;
  if (!std::ranges::contains(choices, value))
    point.fail(formula->where, fmt::format("a tensor map cannot have {} here; choose from: {}", value,
                                           fmt::join(std::span(choices), ", ")));
  return value;
}

std::vector<TensorMap::Axis> axes_at(const Point& point, const TensorMapSpec& spec, const Buffer& buffer,
                                     uint64_t room) {
  const uint64_t size = size_of(buffer.type);
  std::vector<TensorMap::Axis> axes;
  __uint128_t reach = size;
  for (size_t i = 0; i < spec.shape.size(); ++i) {
    const bool is_packed = i == 0 || spec.strides.empty();
    const __uint128_t stride = i == 0      ? size
                               : is_packed ? __uint128_t{axes.back().stride} * axes.back().extent
                                           : size * point.integer(spec.strides[i - 1], 0, kLongestStride);
    if (i > 0 && (stride % kAlignment != 0 || stride > kLongestStride)) {
      point.fail(
          (is_packed ? spec.shape : spec.strides)[i - 1].where,
          fmt::format(
              R"(this gives the next axis a stride of {} bytes, and a tensor map needs a multiple of {} below 2^40; pad the rows, and give "strides")",
              static_cast<double>(stride), kAlignment));
    }
    axes.push_back({static_cast<uint64_t>(point.integer(spec.shape[i], 1, kLongestAxis)),
                    static_cast<uint64_t>(stride),
                    static_cast<uint32_t>(point.integer(spec.box[i], 1, kLongestBox))});
    reach += stride * (axes.back().extent - 1);
  }
  if (reach > room) {
    point.fail(
        spec.where,
        fmt::format(
            R"(the tensor map's shape reaches over {} elements, and '{}' has {} there; change the "shape" or the buffer's "count")",
            static_cast<double>(reach) / static_cast<double>(size), buffer.name, room / size));
  }
  return axes;
}

void check_box(const Point& point, const TensorMapSpec& spec, const TensorMap& map) {
  const uint64_t row = uint64_t{map.axes[0].box} * size_of(map.type);
  if (row % kAlignment != 0)
    point.fail(spec.box[0].where,
               fmt::format("a row of the box has {} bytes, and a tensor map needs a multiple of {}", row,
                           kAlignment));
  if (map.swizzle > 0 && row > map.swizzle)
    point.fail(
        spec.box[0].where,
        fmt::format(
            "a row of the box has {} bytes, and this swizzle takes at most {}; use {} elements or fewer", row,
            map.swizzle, map.swizzle / size_of(map.type)));
  uint64_t bytes = size_of(map.type);
  for (const TensorMap::Axis& axis : map.axes) bytes *= axis.box;
  if (const uint64_t most = nominal_device().shared_bytes_per_block; bytes > most)
    point.fail(spec.where, fmt::format("the box has {} bytes, and shared memory at most {}; make it smaller",
                                       bytes, most));
}

}  // namespace

TensorMap tensor_map_at(const Point& point, const TensorMapSpec& spec, std::span<const Buffer> buffers) {
  const Slice tensor = slice_at(point, spec.tensor, buffers);
  const Buffer& buffer = buffers[tensor.buffer.index];
  if (tensor.offset % kAlignment != 0)
    point.fail(spec.tensor.where,
               fmt::format("the offset is {} bytes, and a tensor map needs a multiple of {}", tensor.offset,
                           kAlignment));
  if (spec.fills_with_nan && (!is_float(buffer.type) || is_fp8(buffer.type)))
    point.fail(spec.where, fmt::format(R"(a tensor map of {} cannot fill with NaN; remove "out_of_bounds")",
                                       name_of(buffer.type)));
  TensorMap map{.tensor = tensor,
                .type = buffer.type,
                .axes = axes_at(point, spec, buffer, buffer.bytes() - tensor.offset),
                .swizzle = one_of(point, spec.swizzle, {0, 32, 64, 128}),
                .l2_promotion = one_of(point, spec.l2_promotion, {0, 64, 128, 256}),
                .fills_with_nan = spec.fills_with_nan};
  check_box(point, spec, map);
  return map;
}

}  // namespace gpumem::own
