#include "config/own/npy.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "experiment/dtype.hpp"
#include "util/error.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace gpumem::own {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

[[noreturn]] void damaged() {
  throw InputError("its .npy header is damaged or cut off; save it again with numpy.save");
}

// What follows the key in {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }.
std::string_view after_key(std::string_view dictionary, std::string_view key) {
  const size_t colon = dictionary.find(':', dictionary.find(key));
  if (colon == std::string_view::npos) damaged();
  return trim(dictionary.substr(colon + 1));
}

// As in a descr, without its byte order. NumPy lacks bf16 and fp8, so those are saved as raw bytes or as
// integers.
std::vector<std::string> codes_of(DType type) {
  const auto code = [&](char kind) { return fmt::format("{}{}", kind, size_of(type)); };
  if (is_fp8(type)) return {"u1", "i1", "V1", "f1"};
  if (type == DType::bf16) return {"u2", "i2", "V2"};
  if (type == DType::u8) return {"u1", "b1"};
  return {code(is_float(type) ? 'f' : is_signed(type) ? 'i' : 'u')};
}

std::string described(const std::string& descr) {
  for (const DType type : {DType::u8, DType::i8, DType::u16, DType::i16, DType::u32, DType::i32, DType::u64,
                           DType::i64, DType::f16, DType::f32, DType::f64}) {
    if (descr.substr(1) == codes_of(type)[0]) return fmt::format("{} ('{}')", name_of(type), descr);
  }
  return fmt::format("'{:.20}'", descr);
}

}  // namespace

bool is_npy(std::string_view file) { return file.starts_with(kMagic); }

NpyHeader read_npy_header(std::string_view file) {
  if (!is_npy(file))
    throw InputError("it is no .npy file: numpy.save writes one, and tofile writes raw elements for a .bin");
  constexpr size_t kLengthAt = kMagic.size() + 2;  // after the version
  const size_t length_bytes = file.size() > kMagic.size() && file[kMagic.size()] == 1 ? 2 : 4;
  const size_t start = kLengthAt + length_bytes;
  uint32_t length = 0;
  if (file.size() < start) damaged();
  file.copy(reinterpret_cast<char*>(&length), length_bytes, kLengthAt);
  if (file.size() - start < length) damaged();
  const std::string_view dictionary = file.substr(start, length);

  const std::string_view descr = after_key(dictionary, "descr"), shape = after_key(dictionary, "shape");
  if (descr.starts_with('['))
    throw InputError("it holds records; save one field, or a view of plain numbers");
  const size_t descr_end = descr.find_first_of("'\"", 1), shape_end = shape.find(')');
  if (descr_end == std::string_view::npos || descr_end < 2 || !shape.starts_with('(') ||
      shape_end == std::string_view::npos)
    damaged();

  NpyHeader header{std::string(descr.substr(1, descr_end - 1)), std::string(shape.substr(0, shape_end + 1))};
  header.bytes = start + length;
  int long_axes = 0;
  for (const std::string& digits : split(shape.substr(1, shape_end - 1), ',')) {
    if (digits.empty()) continue;
    const std::optional<uint64_t> extent = number_in<uint64_t>(digits);
    if (!extent || __builtin_mul_overflow(header.count, *extent, &header.count)) damaged();
    long_axes += *extent > 1 ? 1 : 0;
  }
  header.is_column_major = long_axes > 1 && after_key(dictionary, "fortran_order").starts_with("True");
  return header;
}

void NpyHeader::check(DType type, uint64_t wanted_count) const {
  if (!std::ranges::contains(codes_of(type), descr.substr(1))) {
    throw InputError(fmt::format(
        R"(it holds {}, and the buffer {}; change the buffer's "dtype", or save {}('<{}'))", described(descr),
        name_of(type), type == DType::bf16 || is_fp8(type) ? "its bits as array.view" : "array.astype",
        codes_of(type)[0]));
  }
  if (descr[0] == '>' && size_of(type) > 1)
    throw InputError(fmt::format("its byte order is big-endian; save array.astype('<{}')", descr.substr(1)));
  if (is_column_major) throw InputError("it is in Fortran order; save numpy.ascontiguousarray(array)");
  if (count != wanted_count) {
    throw InputError(fmt::format(
        R"(it holds {} elements, of shape {:.80}, and the buffer {}; change the buffer's "count" or the array)",
        count, shape, wanted_count));
  }
}

}  // namespace gpumem::own
