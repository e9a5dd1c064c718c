#include "trace/coverage.hpp"

#include <algorithm>

namespace gpumem::trace {

Coverage::Coverage(const Bindings& bindings, std::span<const Buffer> buffers) {
  for (size_t i = 0; i < bindings.size(); ++i)
    buffers_.push_back({bindings[i], i >= buffers.size() || !buffers[i].role.is_read_only()});
}

bool Coverage::reads_incomplete_data(const gpumem::Step& step) const {
  for (size_t i = 0; i < buffers_.size(); ++i) {
    if (!buffers_[i].is_complete && use_of(step, {i}).value_or(Use{}).reads) return true;
  }
  return false;
}

void Coverage::add_exact(const gpumem::Step& step) {
  for (size_t i = 0; i < buffers_.size(); ++i) {
    State& buffer = buffers_[i];
    if (!buffer.is_writable || !use_of(step, {i}).value_or(Use{}).writes) continue;
    buffer.is_complete |= overwritten_by(step) == BufferId{i};
    buffer.written = {.estimated_bytes = static_cast<double>(buffer.region.bytes)};
    if (buffer.is_complete) buffer.written.final_parts = {{0, buffer.region.bytes}};
  }
}

void Coverage::add_inexact(const gpumem::Step& step, bool is_stale,
                           const std::function<Sample::Written(Region)>& written_in) {
  for (size_t i = 0; i < buffers_.size(); ++i) {
    State& buffer = buffers_[i];
    if (!buffer.is_writable || !use_of(step, {i}).value_or(Use{}).writes) continue;
    Sample::Written written = written_in(buffer.region);
    if (is_stale) written.final_parts.clear(), written.of_end_blocks.clear();
    written.estimated_bytes += buffer.written.estimated_bytes;
    written.is_even &= buffer.written.is_even;
    buffer.written = std::move(written);
    buffer.is_complete = false;
  }
}

std::vector<Sample::Written> Coverage::written() const {
  std::vector<Sample::Written> all(buffers_.size());
  std::ranges::transform(buffers_, all.begin(), &State::written);
  return all;
}

}  // namespace gpumem::trace
