#pragma once

// NumPy's file of one array: a header that is a Python dictionary, and then the raw elements.

#include <string>
#include <string_view>

#include "experiment/elements.hpp"

namespace gpumem::own {

struct NpyHeader {
  std::string descr;  // "<f4"
  std::string shape;  // "(3, 4)"
  uint64_t count = 1;
  bool is_column_major = false;
  size_t bytes = 0;  // after which the elements begin

  // Throws InputError, with what to change, unless the file holds `count` elements of `type` in C's order.
  void check(DType type, uint64_t wanted_count) const;
};

bool is_npy(std::string_view file);

// Throws InputError.
NpyHeader read_npy_header(std::string_view file);

}  // namespace gpumem::own
