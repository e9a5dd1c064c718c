#pragma once

// A kernel's parameter as plain data: its bytes, with holes for what only an executor can know.

#include <functional>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "experiment/buffer.hpp"
#include "experiment/memory_use.hpp"

namespace gpumem {

// A texture object over a whole buffer, for tex1Dfetch of unsigned, uint2 or uint4.
struct Texture {
  BufferId buffer;
  uint32_t channels = 1;  // of 32 bits each

  bool operator==(const Texture&) const = default;
};

// A tiled CUtensorMap. The fastest axis comes first.
struct TensorMap {
  static constexpr uint32_t kBytes = 128;

  struct Axis {
    uint64_t extent = 1;
    uint64_t stride = 0;  // in bytes
    uint32_t box = 1;

    bool operator==(const Axis&) const = default;
  };

  Slice tensor;
  DType type = DType::u8;
  std::vector<Axis> axes;
  uint32_t swizzle = 0;         // its span in bytes: 32, 64 or 128
  uint32_t l2_promotion = 0;    // in bytes: 64, 128 or 256
  bool fills_with_nan = false;  // out of bounds, in place of zeros
  bool by_address = false;      // the hole takes a pointer to the map, which lies in global memory

  bool operator==(const TensorMap&) const = default;
};

// How an executor fills the holes that are not plain addresses.
struct Descriptors {
  std::function<uint64_t(Region, uint32_t channels)> texture;
  std::function<std::string(const TensorMap&, Address tensor)> tensor_map;  // gives the hole's bytes
};

struct Argument {
  struct Hole {
    size_t offset = 0;
    std::variant<Slice, Texture, TensorMap> content;
    Use use = kAnyUse;  // what the kernel's code may do through it

    BufferId buffer() const;
    bool operator==(const Hole&) const = default;
  };
  std::string bytes;
  std::vector<Hole> holes;

  Argument() = default;
  Argument(BufferId buffer) : bytes(sizeof(Address), '\0'), holes{{0, Slice{buffer}}} {}
  Argument(Texture texture) : bytes(sizeof(uint64_t), '\0'), holes{{0, texture}} {}
  template <class T>
    requires std::is_trivially_copyable_v<T> && (!std::is_pointer_v<T>) && (!std::is_array_v<T>)
  Argument(const T& value) : bytes(bytes_of(value)) {}

  std::string bound(const Bindings& bindings, const Descriptors& descriptors) const;
  bool operator==(const Argument&) const = default;

  template <class T>
  static std::string bytes_of(const T& value) {
    return {reinterpret_cast<const char*>(&value), sizeof(T)};
  }
};

}  // namespace gpumem
