#include "trace/machine/request_patterns.hpp"

#include <algorithm>

namespace gpumem::trace {
namespace {

void find_lines(RequestPattern& pattern) {
  const int width = pattern.shape.width;
  const auto [least, most] = std::ranges::minmax(pattern.offsets);
  pattern.start = least, pattern.end = int64_t{most} + width;
  pattern.is_aligned =
      std::ranges::all_of(pattern.offsets, [&](int32_t offset) { return (offset & (width - 1)) == 0; });
  pattern.line_count = 0;
  const auto of_one_lane = static_cast<Mask>(model::first_lanes(std::max(1, width / model::kWordBytes)));
  pattern.has_repeats = false;
  std::array<int32_t, kLanes> rising;
  const auto active = std::span(rising).first(std::popcount(pattern.shape.lanes));
  size_t count = 0;
  for (const int lane : LanesOf{pattern.shape.lanes}) active[count++] = pattern.offsets[lane];
  std::ranges::sort(active);
  for (const int32_t offset : active) {
    const int32_t index = offset >> std::countr_zero(unsigned{model::kLineBytes});
    if (pattern.line_count == 0 || pattern.lines().back().index != index)
      pattern.touched[pattern.line_count++] = {index, 0};
    const Mask words = of_one_lane << (offset & (model::kLineBytes - 1)) / model::kWordBytes;
    Mask& touched = pattern.touched[pattern.line_count - 1].words;
    pattern.has_repeats |= (touched & words) != 0;
    touched |= words;
  }
}

[[gnu::noinline]] void work_out(RequestPattern& pattern) {
  model::Request request;
  std::tie(request.space, request.op, request.width) =
      std::tie(pattern.shape.space, pattern.shape.op, pattern.shape.width);
  request.active = pattern.shape.lanes;
  // The middle of the range keeps the lanes in their order.
  for (int lane = 0; lane < kLanes; ++lane)
    request.address[lane] = int64_t{pattern.offsets[lane]} - INT32_MIN;
  pattern.cost = model::cost_of(request);
  if (request.space == model::Space::shared) find_lines(pattern);
}

}  // namespace

GPUMEM_VECTOR_LOOPS PlacedRequest RequestPatterns::place(RequestShape shape,
                                                         const PerLane<uint32_t>& addresses, uint32_t shift) {
  const uint32_t first = addresses[first_lane(shape.lanes) % kLanes];  // GCC cannot see that there is a lane
  const uint32_t origin = (first + shift) / model::kLineBytes * model::kLineBytes;
  // The first lane and the last tell most patterns apart, and are known sooner than a sum of all would be.
  const uint32_t last = addresses[kLanes - 1 - std::countl_zero(shape.lanes)];
  const uint64_t key = (uint64_t{last - first} << 32 | shape.lanes) ^ uint64_t {
    (first + shift - origin) << 8 | shape.width << 3 | static_cast<int>(shape.op)
  } << 20;
  RequestPattern& pattern = kept_[key * 0x9E3779B97F4A7C15 >> (64 - kKeptBits)];
  PerLane<int32_t> offsets;
  for (int lane = 0; lane < kLanes; ++lane) {
    const uint32_t address = addresses[lane];
    offsets[lane] =
        static_cast<int32_t>(((shape.lanes & kLaneBits[lane]) != 0 ? address : first) + shift - origin);
  }
  int32_t differences = 0;
  for (int lane = 0; lane < kLanes; ++lane) differences |= offsets[lane] ^ pattern.offsets[lane];
  if (differences != 0 || pattern.shape != shape) [[unlikely]] {
    pattern.offsets = offsets;
    pattern.shape = shape;
    work_out(pattern);
  }
  return {pattern, origin};
}

GPUMEM_VECTOR_LOOPS PlacedRequest RequestPatterns::place(RequestShape shape,
                                                         const PerLane<std::byte*>& addresses,
                                                         uint32_t shift) {
  PerLane<uint32_t> low_halves;
  for (int lane = 0; lane < kLanes; ++lane) low_halves[lane] = reinterpret_cast<Address>(addresses[lane]);
  return place(shape, low_halves, shift);
}

}  // namespace gpumem::trace
