#include "trace/machine/tensor_descriptor.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "util/units.hpp"

namespace gpumem::trace {
namespace {

// By PTX's number for them. The last two are tf32.
constexpr std::array kTypes{DType::u8,   DType::u16, DType::u32, DType::i32, DType::u64,
                            DType::i64,  DType::f16, DType::f32, DType::f32, DType::f64,
                            DType::bf16, DType::f32, DType::f32};
constexpr uint32_t kFirstTf32 = 11;
constexpr uint32_t kLongestBoxSide = 256;

}  // namespace

TensorDescriptor TensorDescriptor::of(const TensorMap& map, Address tensor) {
  const auto* type = std::ranges::find(kTypes, map.type);
  if (type == kTypes.end()) type = std::ranges::find(kTypes, size_of(map.type), size_of);
  TensorDescriptor descriptor{.address = tensor,
                              .last_axis = static_cast<uint32_t>(map.axes.size() - 1),
                              .type = static_cast<uint32_t>(type - kTypes.begin()),
                              .swizzle = static_cast<uint32_t>(std::bit_width(map.swizzle / 32)),
                              .fills_with_nan = map.fills_with_nan ? 1U : 0U};
  for (size_t i = 0; i < map.axes.size(); ++i) {
    descriptor.extents.at(i) = static_cast<uint32_t>(std::min<uint64_t>(map.axes[i].extent, UINT32_MAX));
    descriptor.box[i] = map.axes[i].box;
    descriptor.steps[i] = 1;
    if (i > 0) descriptor.strides[i - 1] = map.axes[i].stride;
  }
  return descriptor;
}

DType TensorDescriptor::element_type() const { return kTypes.at(type); }
bool TensorDescriptor::rounds_to_tf32() const { return type >= kFirstTf32; }

std::string TensorDescriptor::flaw() const {
  if (last_axis >= kMostAxes || type >= kTypes.size() || swizzle > 3 || interleave > 2 || address == 0)
    return "nothing has filled it in";
  if (address % model::kWidestLane != 0) return "its tensor does not start on a multiple of 16 bytes";
  for (size_t i = 0; i <= last_axis; ++i) {
    if (box[i] == 0 || box[i] > kLongestBoxSide || steps[i] == 0)
      return fmt::format("its box has a side of {}, in steps of {}", box[i], steps[i]);
    if (i > 0 && strides[i - 1] % model::kWidestLane != 0)
      return fmt::format("its stride of {} bytes is no multiple of 16", strides[i - 1]);
  }
  if (row_bytes() % model::kWidestLane != 0 || (swizzle != 0 && row_bytes() > swizzle_span()))
    return fmt::format(
        "a row of its box has {} bytes, and must be a multiple of 16 within any swizzle's span", row_bytes());
  return rows() * pitch() > 256 * kKiB ? "its box is larger than shared memory" : "";
}

uint64_t TensorDescriptor::rows() const {
  uint64_t count = 1;
  for (size_t i = 1; i <= last_axis; ++i) count *= divide_up(box[i], steps[i]);
  return count;
}

std::vector<TensorDescriptor::Row> TensorDescriptor::rows_inside(const Coordinates& corner) const {
  const uint64_t size = size_of(element_type());
  const int64_t first = std::max(corner[0], 0),
                end = std::min<int64_t>(int64_t{corner[0]} + box[0], extents[0]);
  std::vector<Row> inside;
  for (uint64_t row = 0, count = rows(); row < count && first < end; ++row) {
    Address start = address + first * size;
    bool is_inside = true;
    for (uint64_t i = 1, rest = row; i <= last_axis; ++i) {
      const uint64_t side = divide_up(box[i], steps[i]);
      const uint64_t at = corner[i] + rest % side * steps[i];  // a negative one wraps, and so is outside too
      is_inside &= at < extents[i];
      start += at * strides[i - 1];
      rest /= side;
    }
    if (is_inside)
      inside.push_back({row * pitch() + (first - corner[0]) * size, {start, (end - first) * size}});
  }
  return inside;
}

}  // namespace gpumem::trace
