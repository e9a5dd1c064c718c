#include "config/own/buffers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "experiment/dtype.hpp"
#include "util/error.hpp"
#include "util/expression.hpp"
#include "util/files.hpp"
#include "util/lists.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace gpumem::own {
namespace {

constexpr uint64_t kLargestDataFile = 4 * kGiB;

LoadedFile load(const std::string& path) {
  std::string bytes = read_file(path, kLargestDataFile);
  std::optional<NpyHeader> header;
  if (is_npy(bytes) || lowercase(path).ends_with(".npy")) {
    header = located("'" + path + "'", [&] { return read_npy_header(bytes); });
    bytes.erase(0, header->bytes);
  }
  return {std::make_shared<std::string>(std::move(bytes)), header};
}

FileBytes data_of(const DataFile& file, const Buffer& buffer, const Point& point, FileCache& files) {
  if (!files.contains(file.path)) files[file.path] = located(file.where, [&] { return load(file.path); });
  const auto& [elements, header] = files.at(file.path);
  try {
    if (header) header->check(buffer.type, buffer.count);
  } catch (const InputError& error) {
    point.fail(file.where, fmt::format("'{}': {}", file.path, error.what()));
  }
  if (elements->size() == buffer.bytes()) return elements;
  point.fail(file.where, fmt::format("'{}' has {} bytes, but {} elements of {} take {}; {}", file.path,
                                     elements->size(), buffer.count, name_of(buffer.type), buffer.bytes(),
                                     header ? "is it cut off?"
                                            : "a file that is no .npy must hold raw elements and no header"));
}

Pattern range_at(const Point& point, const Formula& formula, DType type) {
  const size_t dots = formula.text.find("..");
  const auto end_at = [&](std::string_view text) -> Number {
    const Formula end{std::string(trim(text)), formula.where};
    const Number number = point.number(end);
    if (is_float(type)) point.check_not_truncated(end);
    return as_whole(number) && !is_float(type) ? *as_whole(number) : number;
  };
  const Number from = end_at(formula.text.substr(0, dots)), to = end_at(formula.text.substr(dots + 2));
  const auto shown = [](const Number& number) {
    return std::visit([](auto value) { return fmt::to_string(value); }, number);
  };
  const std::string range = shown(from) + ".." + shown(to);
  const auto* low = std::get_if<int64_t>(&from);
  const auto* high = std::get_if<int64_t>(&to);
  const bool is_of_integers = low != nullptr && high != nullptr;

  if (is_of_integers ? *low > *high : as_real(from) > as_real(to))
    point.fail(formula.where, fmt::format("the range {} is empty", range));
  const bool fits = is_of_integers
                        ? holds(type, *low) && holds(type, *high) && (*low != INT64_MIN || *high != INT64_MAX)
                        : is_float(type) && std::isfinite(as_real(to) - as_real(from)) &&
                              element_bits(type, from) && element_bits(type, to);
  if (!fits) point.fail(formula.where, fmt::format("{} cannot hold the range {}", name_of(type), range));
  if (!is_of_integers) return {.kind = Pattern::Kind::reals, .least = as_real(from), .most = as_real(to)};
  return {.kind = Pattern::Kind::integers,
          .low = *low,
          .span = static_cast<uint64_t>(*high) - static_cast<uint64_t>(*low) + 1};
}

Pattern pattern_at(const Point& point, const Formula& formula, const Buffer& buffer) try {
  if (formula.text.contains("..")) return range_at(point, formula, buffer.type);
  const uint64_t bits = element_at(point, formula, buffer);
  return {.kind = bits == 0 ? Pattern::Kind::byte : Pattern::Kind::constant,
          .low = static_cast<int64_t>(bits)};
} catch (const InputError& error) {
  throw InputError(error.what() + std::string(R"(
An init is "random", "zero", a number, a range such as "0..n-1" or "-1.0..1.0", a .npy file or {"file": "PATH"}.)"));
}

}  // namespace

Buffer buffer_at(const Point& point, const BufferSpec& spec, FileCache& files) {
  const std::string type_name = point.text(spec.dtype);
  Buffer buffer{spec.name, located(spec.dtype.where, [&] { return parse_dtype(type_name); })};
  buffer.count = point.integer(spec.count, 1, kLargestSize / size_of(buffer.type));
  buffer.role = spec.role;
  buffer.place = spec.place;
  if (const auto* formula = std::get_if<Formula>(&spec.init))
    buffer.pattern = pattern_at(point, *formula, buffer);
  if (const auto* file = std::get_if<DataFile>(&spec.init))
    buffer.contents = data_of(*file, buffer, point, files);
  if (spec.expected) buffer.expected = data_of(*spec.expected, buffer, point, files);
  return buffer;
}

std::string past_the_end(const Buffer& buffer, int64_t offset) {
  return fmt::format("the offset {} is {} of '{}', which has {}: use 0 to {}", offset,
                     offset < 0 ? "before the start" : "past the end", buffer.name,
                     counted(buffer.count, "element"), buffer.count - 1);
}

std::optional<Slice> find_slice(const Point& point, const Formula& formula, std::span<const Buffer> buffers) {
  // A buffer's name may itself hold a sign, so the longest name that fits is meant.
  const std::string_view text = trim(formula.text);
  const Buffer* named = nullptr;
  for (const Buffer& buffer : buffers) {
    if (!text.starts_with(buffer.name) || (named != nullptr && named->name.size() > buffer.name.size()))
      continue;
    const std::string_view rest = trim(text.substr(buffer.name.size()));
    if (rest.empty() || rest[0] == '+' || rest[0] == '-') named = &buffer;
  }
  if (named == nullptr) return std::nullopt;
  const std::string sum(text.substr(named->name.size()));
  const int64_t offset = sum.empty() ? 0 : point.integer({sum, formula.where});
  if (offset < 0 || static_cast<uint64_t>(offset) > named->count)
    point.fail(formula.where, past_the_end(*named, offset));
  return Slice{{static_cast<size_t>(named - buffers.data())},
               static_cast<uint64_t>(offset) * size_of(named->type)};
}

Slice slice_at(const Point& point, const Formula& formula, std::span<const Buffer> buffers) {
  const std::optional<Slice> slice = find_slice(point, formula, buffers);
  if (!slice) {
    throw InputError(formula.where + ": " +
                     unknown_name("buffer", formula.text, each_of(buffers, &Buffer::name)));
  }
  const Buffer& buffer = buffers[slice->buffer.index];
  if (slice->offset == buffer.bytes())
    point.fail(formula.where, past_the_end(buffer, static_cast<int64_t>(buffer.count)));
  return *slice;
}

uint64_t element_at(const Point& point, const Formula& formula, const Buffer& buffer) {
  const Number number = point.number(formula);
  if (is_float(buffer.type)) point.check_not_truncated(formula);
  const std::optional<uint64_t> bits = element_bits(buffer.type, number);
  if (!bits)
    point.fail(formula.where, fmt::format("'{}' is of {}, which cannot hold {}", buffer.name,
                                          name_of(buffer.type), as_real(number)));
  return *bits;
}

}  // namespace gpumem::own
