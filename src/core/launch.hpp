#pragma once

// What can be run, as plain data. Buffers are named by their place in the experiment's list.

#include <cstdint>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "core/elements.hpp"
#include "core/module.hpp"

namespace gpumem {

struct BufferId {
  size_t index = 0;
  bool operator==(const BufferId&) const = default;
};

// Where each of an experiment's buffers lies for one launch.
using Bindings = std::vector<Region>;

// A kernel parameter's bytes, with holes where the addresses of buffers belong.
struct Argument {
  struct Pointer {
    size_t offset = 0;
    BufferId buffer;
    bool operator==(const Pointer&) const = default;
  };
  std::string bytes;
  std::vector<Pointer> pointers;

  Argument() = default;
  Argument(BufferId buffer) : bytes(sizeof(Address), '\0'), pointers{{0, buffer}} {}
  template <class T>
    requires std::is_trivially_copyable_v<T> && (!std::is_pointer_v<T>) && (!std::is_array_v<T>)
  Argument(const T& value) : bytes(reinterpret_cast<const char*>(&value), sizeof value) {}

  std::string bound(const Bindings& bindings) const;
  bool operator==(const Argument&) const = default;
};

struct Dim3 {
  uint64_t x = 1, y = 1, z = 1;

  uint64_t volume() const { return x * y * z; }
  bool operator==(const Dim3&) const = default;
};

struct Launch {
  ModulePtr module;
  std::string kernel;  // see Module::kernel
  Dim3 grid;
  Dim3 block;
  std::vector<Argument> args;
  uint64_t shared_bytes = 0;  // dynamic

  // Why no CUDA card could take this grid or block; empty if all can.
  std::string beyond_limits() const;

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
