#pragma once

// Each harness defines exercise(). An InputError is a right answer; any other end is a fault.

#include <cstdint>
#include <fstream>
#include <stdexcept>
#include <string>

#include "util/error.hpp"

namespace gpumem::fuzz {

void exercise(const std::string& input);

inline void allowing_refusal(auto action) {
  try {
    action();
  } catch (const InputError&) {
    return;
  }
}

inline void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

// For readers that take a path.
inline std::string as_file(const std::string& input) {
  std::ofstream("input") << input;
  return "input";
}

}  // namespace gpumem::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  gpumem::fuzz::allowing_refusal([&] { gpumem::fuzz::exercise({data, data + size}); });
  return 0;
}
