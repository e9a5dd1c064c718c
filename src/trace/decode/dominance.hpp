#pragma once

#include "trace/decode/flow.hpp"

namespace gpumem::trace {

// Which blocks lie on every way to which. Takes the result of order_blocks().
class Dominance {
 public:
  explicit Dominance(const std::vector<BasicBlock>& blocks);

  // A block dominates itself.
  bool dominates(uint32_t earlier, uint32_t later) const;

  // Whether a loop starts with this block, or ended with the one before.
  bool follows_loop_edge(uint32_t block) const { return follows_loop_edge_[block]; }

 private:
  void add_edge(uint32_t from, uint32_t to);

  static constexpr uint32_t kNone = ~0U;
  std::vector<uint32_t> parent_;  // each block's nearest dominator
  std::vector<bool> follows_loop_edge_;
};

}  // namespace gpumem::trace
