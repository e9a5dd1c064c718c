#include "model/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "util/units.hpp"

namespace gpumem::model {
namespace {

// Where the pitch is a power of two, the row is the upper bits of the offset, so either can be the key.
// Gives the layout unchanged where `key` cannot express it.
Layout keyed_by(Layout::Key key, Layout layout) {
  const int col_bits = std::countr_zero(layout.pitch);
  const auto row_into_col = [&](const Swizzle& swizzle) {
    return swizzle.from >= col_bits && swizzle.block() <= layout.pitch;
  };
  if (layout.key == key || !std::has_single_bit(layout.pitch)) return layout;
  if (key == Layout::Key::row && !std::ranges::all_of(layout.swizzles, row_into_col)) return layout;
  for (Swizzle& swizzle : layout.swizzles) swizzle.from += key == Layout::Key::row ? -col_bits : col_bits;
  layout.key = key;
  return layout;
}

std::string c_term(const Swizzle& swizzle, const std::string& key) {
  const std::string shifted = swizzle.from == 0 ? key : fmt::format("({} >> {})", key, swizzle.from);
  const std::string masked = fmt::format("({} & {})", shifted, swizzle.mask());
  return swizzle.to == 0 ? masked : fmt::format("({} << {})", masked, swizzle.to);
}

}  // namespace

uint64_t Layout::elements(uint32_t rows) const {
  uint64_t count = uint64_t{rows} * pitch;
  for (const Swizzle& swizzle : swizzles) count = round_up(count, swizzle.block());
  return count;
}

std::string Layout::c_index() const {
  if (swizzles.empty()) return fmt::format("row*{} + col", pitch);
  const Layout shortest = keyed_by(Key::row, *this);
  const std::string source = shortest.key == Key::row ? "row" : fmt::format("(row*{} + col)", pitch);
  std::string terms;
  for (const Swizzle& swizzle : shortest.swizzles) terms += " ^ " + c_term(swizzle, source);
  return shortest.key == Key::row ? fmt::format("row*{} + (col{})", pitch, terms) : source + terms;
}

std::optional<std::string> Layout::cute_swizzle() const {
  const Layout flat = keyed_by(Key::offset, *this);
  if (flat.key != Key::offset || flat.swizzles.size() != 1) return std::nullopt;
  const auto [bits, from, to] = flat.swizzles.front();
  if (from - to < bits) return std::nullopt;  // CuTe forbids the two fields to overlap
  return fmt::format("Swizzle<{},{},{}>", bits, to, from - to);
}

}  // namespace gpumem::model
