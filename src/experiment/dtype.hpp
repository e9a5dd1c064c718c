#pragma once

#include <string>
#include <string_view>

#include "experiment/elements.hpp"

namespace gpumem {

std::string name_of(DType type);

std::string cpp_name_of(DType type);  // "float"

// "f16" becomes "__half". Any other word stays as it is.
std::string with_cpp_name(const std::string& word);

// Either letter case, and the usual names of C++ and NumPy too. Throws InputError.
DType parse_dtype(std::string_view text);

// Whether an element of `type` can be exactly `value`.
bool holds(DType type, int64_t value);

// The element in the low bytes of `bits`, in the fewest digits that identify it.
std::string format_element(DType type, uint64_t bits);

}  // namespace gpumem
