#include "trace/decode/dominance.hpp"

namespace gpumem::trace {

// In topological order one pass is enough.
Dominance::Dominance(const std::vector<BasicBlock>& blocks)
    : parent_(blocks.size() + 1, kNone), follows_loop_edge_(blocks.size() + 1) {
  parent_[0] = 0;
  for (uint32_t from = 0; from < blocks.size(); ++from) {
    const BasicBlock& block = blocks[from];
    for (const ptx::Statement& statement : block)
      for_each_label(statement, [&](uint32_t to) { add_edge(from, to); });
    if (block.empty() || block.back().guard || !transfers_control(block.back())) add_edge(from, from + 1);
  }
}

void Dominance::add_edge(uint32_t from, uint32_t to) {
  if (parent_[from] == kNone) return;
  if (to <= from) {
    follows_loop_edge_[to] = follows_loop_edge_[from + 1] = true;
    return;
  }
  uint32_t& parent = parent_[to];
  if (parent == kNone) parent = from;
  while (parent != from) {
    uint32_t& later = parent > from ? parent : from;
    later = parent_[later];
  }
}

bool Dominance::dominates(uint32_t earlier, uint32_t later) const {
  while (later > earlier && later != kNone) later = parent_[later];
  return later == earlier;
}

}  // namespace gpumem::trace
