#include "trace/machine/global_history.hpp"

namespace gpumem::trace {

void GlobalHistory::forget() {
  accesses.clear();
  blocks.clear();
  turns_.clear();
}

size_t GlobalHistory::block_of(Mark mark) const {
  return std::prev(std::ranges::upper_bound(turns_, mark.time, {}, &Turn::start))->block;
}

// What is updated atomically, or may be handed to a block that did not run, is not final. Nor is anything
// once an atomic's result was used, since that depends on which other blocks ran.
Sample::Written GlobalHistory::written_in(Region buffer) const {
  const auto add = [](std::vector<Region>& parts, Region part) {
    if (parts.empty() || parts.back().end() != part.address) parts.push_back({part.address, 0});
    parts.back().bytes += part.bytes;
  };
  Sample::Written written;
  std::vector<uint64_t> by_block(blocks.size());
  Time latest_time = 0;  // neighbouring cells mostly share it, and so their block
  size_t block = 0;
  for (const auto& [start, page] : accesses.pages_in(buffer)) {
    for (size_t cell = 0; cell < AccessHistory::kPageBytes / page->cell_bytes; ++cell) {
      const Mark store = page->mark(AccessHistory::stores, cell),
                 atomic = page->mark(AccessHistory::atomics, cell);
      if (store.time == 0 && atomic.time == 0) continue;
      if (const Mark mark = store.time != 0 ? store : atomic;
          std::exchange(latest_time, mark.time) != mark.time)
        block = block_of(mark);
      by_block[block] += page->cell_bytes;
      if (atomic.time != 0 || store.op == GlobalOp::atomic_store || has_handed_over ||
          has_used_an_atomics_result)
        continue;
      const Region part{start - buffer.address + cell * page->cell_bytes, page->cell_bytes};
      add(written.final_parts, part);
      if (block == 0 || block + 1 == blocks.size()) add(written.of_end_blocks, part);
    }
  }
  for (size_t i = 0; i < blocks.size(); ++i) {
    written.estimated_bytes += static_cast<double>(by_block[i] * blocks[i].weight);
    if (i + 1 < blocks.size() && by_block[i] != by_block[0]) written.is_even = false;
  }
  return written;
}

}  // namespace gpumem::trace
