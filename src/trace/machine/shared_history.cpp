#include "trace/machine/shared_history.hpp"

#include "util/units.hpp"

namespace gpumem::trace {
namespace {

constexpr uint64_t kParts = 4;
constexpr SharedHistory::Cell kUnused{.is_in_use = false};

}  // namespace

SharedHistory::SharedHistory(uint64_t bytes)
    : vectors_(divide_up(bytes, kVector)), words_(vectors_.size() * kParts, kUnused) {}

void SharedHistory::forget() {
  std::ranges::fill(vectors_, Cell{});
  std::ranges::fill(words_, kUnused);
}

void SharedHistory::split(Cell& whole, uint64_t offset, uint64_t bytes) {
  if (bytes == kWord) bytes_.resize(words_.size() * kParts);
  for (Cell& part : std::span(bytes == kWord ? bytes_ : words_).subspan(offset / bytes * kParts, kParts)) {
    part = whole;
    if (whole.echoed) echoes_[&part] = echoes_[&whole];
  }
  whole = kUnused;
}

}  // namespace gpumem::trace
