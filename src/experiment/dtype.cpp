#include "experiment/dtype.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "util/error.hpp"
#include "util/text.hpp"

namespace gpumem {
namespace {

const std::vector<std::string>& names() {
  static const std::vector<std::string> in_enum_order{"u8",  "i8",  "u16", "i16",  "u32", "i32",
                                                      "u64", "i64", "f16", "bf16", "f32", "f64"};
  return in_enum_order;
}

}  // namespace

std::string name_of(DType type) { return names().at(static_cast<size_t>(type)); }

DType parse_dtype(std::string_view text) {
  const auto found = std::ranges::find(names(), lowercase(trim(text)));
  if (found == names().end()) throw InputError(unknown_name("dtype", text, names()));
  return static_cast<DType>(found - names().begin());
}

bool holds(DType type, int64_t value) {
  const auto real = static_cast<double>(value);
  return element_value(type, is_float(type) ? float_bits(type, real) : static_cast<uint64_t>(value)) == real;
}

std::string format_element(DType type, uint64_t bits) {
  if (type == DType::u64) return fmt::to_string(bits);
  if (type == DType::i64) return fmt::to_string(static_cast<int64_t>(bits));
  const double value = element_value(type, bits);
  return is_float(type) && type != DType::f64 ? fmt::format("{}", static_cast<float>(value))
                                              : fmt::format("{}", value);
}

}  // namespace gpumem
