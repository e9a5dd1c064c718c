#pragma once

#include "executor/executor.hpp"
#include "trace/machine/grid.hpp"
#include "trace/options.hpp"

namespace gpumem::trace {

// Runs the blocks of one launch, or as many of them as are asked for. Blocks that wait for each other are run
// and sampled together, so a "block" here is one of a Grid's groups.
class LaunchRun {
 public:
  struct Request {
    Needs::Extent extent = Needs::Extent::usual;
    const Sample::Blocks* like = nullptr;  // in place of the extent
    bool counts = true;
    bool may_use_all_cores = false;
  };

  LaunchRun(const Options& options, const Program& program, const Launch& launch, std::vector<Segment> memory,
            Request request);

  Grid grid;

  // Throws what Grid::run() throws, and NeedsOneCore. A spot check stops when `memory` has had to fill too
  // much.
  void run_blocks(LazyMemory& memory);

  Sample::Blocks blocks_that_ran() const;

 private:
  uint64_t run_block(uint64_t index, uint64_t weight);
  uint64_t run_in_order(uint64_t index, uint64_t weight, uint64_t most_effort);
  void run_all_or_a_sample(uint64_t effort);
  void run_like(const Sample::Blocks& other);
  void spot_check(LazyMemory& memory);

  const Options& options_;
  Request request_;
  std::vector<Segment> memory_;
  Dim3 groups_;
  std::vector<uint64_t> indices_;
  uint64_t blocks_run_ = 0;
  std::vector<uint64_t> efforts_;  // of all blocks, once they have run on all cores
};

}  // namespace gpumem::trace
