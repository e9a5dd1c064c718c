#pragma once

// The 128 bytes of a tensor map. The card's own layout is private, so kernels reach them only through
// instructions, and the tracer is free to use its own.

#include "experiment/argument.hpp"
#include "model/request.hpp"

namespace gpumem::trace {

// Where the byte at `offset` of a tile lies, if each row of the banks has the 16-byte slots of each `span`
// bytes permuted by the row's number. A span of 16 is no swizzle.
constexpr uint64_t swizzled(uint64_t offset, uint64_t span) {
  return offset ^ offset / model::kLineBytes * model::kWidestLane % span;
}

struct alignas(TensorMap::kBytes) TensorDescriptor {
  static constexpr size_t kMostAxes = 5;
  using Coordinates = std::array<int32_t, kMostAxes>;

  static TensorDescriptor of(const TensorMap& map, Address tensor);

  // The values are those of tensormap.replace.
  uint64_t address = 0;
  std::array<uint64_t, kMostAxes - 1> strides{};  // in bytes, from the second axis on
  std::array<uint32_t, kMostAxes> extents{}, box{}, steps{};
  uint32_t last_axis = 0, type = 0, interleave = 0, swizzle = 0, fills_with_nan = 0;
  std::array<uint32_t, 2> unused{};

  // Empty for a map that a card would take.
  std::string flaw() const;

  DType element_type() const;
  bool rounds_to_tf32() const;
  uint64_t swizzle_span() const { return model::kWidestLane << swizzle; }
  uint64_t row_bytes() const { return uint64_t{box[0]} * size_of(element_type()); }
  uint64_t rows() const;

  // In shared memory, a swizzled row takes its whole span, however short it is.
  uint64_t pitch() const { return std::max(row_bytes(), swizzle_span()); }

  // The part of one row of a box that lies inside the tensor.
  struct Row {
    uint64_t offset;  // in the box, before any swizzle
    Region in_tensor;
  };
  std::vector<Row> rows_inside(const Coordinates& corner) const;
};

static_assert(sizeof(TensorDescriptor) == TensorMap::kBytes);

}  // namespace gpumem::trace
