#pragma once

#include "trace/decode/linkage.hpp"

namespace gpumem::trace {

// How a whole function treats one register.
struct Uses {
  int writes = 0;
  int reads = 0;
  bool is_only_compared = true;  // at most masked or widened on its way to comparisons
  bool stays_narrow = false;     // it has 16 bits, and nothing needs them alone in a word
};

std::vector<Uses> uses_of_registers(const LinkedFunction& function);

}  // namespace gpumem::trace
