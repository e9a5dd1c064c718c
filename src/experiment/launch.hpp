#pragma once

// What can be run, as plain data. Buffers are named by their place in the experiment's list.

#include <cstdint>
#include <functional>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "experiment/elements.hpp"
#include "experiment/module.hpp"

namespace gpumem {

struct BufferId {
  size_t index = 0;
  bool operator==(const BufferId&) const = default;
};

// Where each of an experiment's buffers lies for one launch.
using Bindings = std::vector<Region>;

// A texture object over a whole buffer, for tex1Dfetch of unsigned, uint2 or uint4.
struct Texture {
  BufferId buffer;
  uint32_t channels = 1;  // of 32 bits each
};

// Gives the handle of a texture object.
using TextureMaker = std::function<uint64_t(Region, uint32_t channels)>;

// The handle where there is no driver: buffers are aligned, so their addresses have room for the channels.
inline uint64_t address_and_channels(Region region, uint32_t channels) { return region.address | channels; }

// A kernel parameter's bytes, with holes where the addresses of buffers, or their textures' handles, belong.
struct Argument {
  struct Pointer {
    size_t offset = 0;
    BufferId buffer;
    uint32_t texture_channels = 0;  // zero for an address
    bool operator==(const Pointer&) const = default;
  };
  std::string bytes;
  std::vector<Pointer> pointers;

  Argument() = default;
  Argument(BufferId buffer) : bytes(sizeof(Address), '\0'), pointers{{0, buffer}} {}
  Argument(Texture texture)
      : bytes(sizeof(uint64_t), '\0'), pointers{{0, texture.buffer, texture.channels}} {}
  template <class T>
    requires std::is_trivially_copyable_v<T> && (!std::is_pointer_v<T>) && (!std::is_array_v<T>)
  Argument(const T& value) : bytes(reinterpret_cast<const char*>(&value), sizeof value) {}

  std::string bound(const Bindings& bindings, const TextureMaker& make_texture = address_and_channels) const;
  bool operator==(const Argument&) const = default;
};

struct Launch {
  ModulePtr module;
  std::string kernel;  // see Module::kernel
  Dim3 grid;
  Dim3 block;
  std::vector<Argument> args;
  uint64_t shared_bytes = 0;  // dynamic
  bool stackless = false;     // the assembler is known to keep all its local arrays in registers
  uint64_t registers = 0;     // of a thread, where the assembler has said

  // The symbols of the module's variables that it may write. Every launch finds them as they were loaded.
  std::vector<std::string> written_variables;

  // Why no CUDA card could take this grid or block; empty if all can.
  std::string beyond_limits() const;

  // Likewise for this very kernel, with its launch bounds, its registers and its cluster.
  std::string refusal() const;

  bool operator==(const Launch&) const = default;
};

// Library baselines are calls on a stream, so only a GPU runs them.
struct MemcpyCall {
  BufferId to, from;
  bool operator==(const MemcpyCall&) const = default;
};

struct CublasTranspose {
  BufferId to, from;
  DType type = DType::f32;
  uint64_t rows = 0, cols = 0;
  bool operator==(const CublasTranspose&) const = default;
};

// c (m x n) = a (m x k) b (k x n), row-major floats.
struct CublasProduct {
  BufferId a, b, c;
  int m = 0, n = 0, k = 0;
  bool operator==(const CublasProduct&) const = default;
};

using Work = std::variant<Launch, MemcpyCall, CublasTranspose, CublasProduct>;

bool uses(const Work& work, BufferId buffer);

}  // namespace gpumem
