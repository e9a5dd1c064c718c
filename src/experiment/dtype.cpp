#include "experiment/dtype.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "util/error.hpp"
#include "util/text.hpp"

namespace gpumem {
namespace {

struct Names {
  const char* own;
  const char* in_cpp;
  const char* others;  // what C++ and NumPy also call it
};

// In the order of DType.
constexpr std::array<Names, 14> kNames{{{"u8", "unsigned char", "uint8_t uint8"},
                                        {"i8", "signed char", "int8_t int8"},
                                        {"u16", "unsigned short", "uint16_t uint16"},
                                        {"i16", "short", "int16_t int16"},
                                        {"u32", "unsigned", "uint32_t uint32"},
                                        {"i32", "int", "int32_t int32"},
                                        {"u64", "unsigned long long", "uint64_t uint64"},
                                        {"i64", "long long", "int64_t int64"},
                                        {"f16", "__half", "half float16"},
                                        {"bf16", "__nv_bfloat16", "nv_bfloat16 bfloat16"},
                                        {"f32", "float", "float32"},
                                        {"f64", "double", "float64"},
                                        {"e4m3", "__nv_fp8_e4m3", "float8_e4m3fn"},
                                        {"e5m2", "__nv_fp8_e5m2", "float8_e5m2"}}};

}  // namespace

std::string name_of(DType type) { return kNames.at(static_cast<size_t>(type)).own; }

std::string cpp_name_of(DType type) { return kNames.at(static_cast<size_t>(type)).in_cpp; }

std::string with_cpp_name(const std::string& word) {
  const auto* names = std::ranges::find(kNames, word, &Names::own);
  return names != kNames.end() ? names->in_cpp : word;
}

DType parse_dtype(std::string_view text) {
  const std::string wanted = lowercase(trim(text));
  std::vector<std::string> known;
  for (const Names& names : kNames) {
    if (wanted == names.own || wanted == names.in_cpp ||
        std::ranges::contains(split(names.others, ' '), wanted))
      return static_cast<DType>(known.size());
    known.emplace_back(names.own);
  }
  throw InputError(unknown_name("dtype", text, known));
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
