#pragma once

// Four warps that run wgmma together. A product is computed at once, as soon as all four have reached it. Its
// reads of shared memory stay in flight until some warp of the group has waited for it.

#include <deque>

#include "trace/machine/ordering.hpp"
#include "trace/machine/warp.hpp"

namespace gpumem::trace {

class Warpgroup {
 public:
  static constexpr size_t kWarps = 4;

  explicit Warpgroup(std::span<Warp> members) : warps(members) {}

  // True for the last of the four, which then starts the product for all. The others wait until it has.
  bool arrive(Warp& warp);

  // The product that has just started reads `region`, in the name of `reader`.
  void add_read(const Warp& reader, Region region);

  void commit(const Warp& warp) { commits_[warp.index % kWarps].push_back(products_); }
  void wait(const Warp& warp, uint64_t groups_left);
  void end_block();

  const std::span<Warp> warps;

 private:
  struct Read {
    uint64_t product;
    Region region;
    int reader;
  };

  void land_reads_of(uint64_t products);

  size_t arrivals_ = 0;
  uint32_t step_ = 0;  // at which they have arrived
  uint64_t products_ = 0;
  std::array<std::deque<uint64_t>, kWarps> commits_;  // how many products had started at each
  std::deque<Read> reads_;
  std::optional<int> agent_;
  View finished_;
};

}  // namespace gpumem::trace
