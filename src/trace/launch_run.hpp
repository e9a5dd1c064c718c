#pragma once

#include "executor/executor.hpp"
#include "trace/machine/block.hpp"
#include "trace/options.hpp"

namespace gpumem::trace {

// Runs the blocks of one launch, or as many of them as are asked for.
class LaunchRun {
 public:
  struct Request {
    Needs::Extent extent = Needs::Extent::usual;
    const Sample::Blocks* like = nullptr;  // in place of the extent
    bool counts = true;
  };

  LaunchRun(const Options& options, const Program& program, const Launch& launch, std::vector<Segment> memory,
            Request request);

  Block block;

  // Throws what Block::run() throws. A spot check stops when `memory` has had to fill too much.
  void run_blocks(LazyMemory& memory);

  Sample::Blocks blocks_that_ran() const;

 private:
  uint64_t run_block(uint64_t index, uint64_t weight);
  void run_like(const Sample::Blocks& other);
  void spot_check(LazyMemory& memory);

  const Options& options_;
  Request request_;
  Dim3 grid_;
  std::vector<uint64_t> indices_;
  uint64_t blocks_run_ = 0;
};

}  // namespace gpumem::trace
