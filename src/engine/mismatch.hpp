#pragma once

// Compares an output with what is expected of it, and says what is wrong in words that point to the cause.

#include <optional>
#include <string>

#include "executor/memory.hpp"
#include "experiment/experiment.hpp"

namespace gpumem {

// How the two came about.
struct Circumstances {
  std::optional<int> round;     // of the poison that an out buffer started with
  bool against_itself = false;  // the variant made the expected outputs too
};

// Within the variant's tolerance. Finding words for a mismatch takes many more passes over the arrays.
bool matches(Memory& memory, const Buffer& buffer, const Variant& variant, Region actual, Region expected);

// Both give nothing if all is well. The second compares only `parts`, given as offsets of whole elements.
std::string mismatch(Memory& memory, const Buffer& buffer, const Variant& variant, Region actual,
                     Region expected, Circumstances circumstances);
std::string mismatch_in_parts(Memory& memory, const Buffer& buffer, const Variant& variant, Region actual,
                              Region expected, Circumstances circumstances, const std::vector<Region>& parts);

}  // namespace gpumem
