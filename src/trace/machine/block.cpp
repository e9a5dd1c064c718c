#include "trace/machine/block.hpp"

#include <fmt/format.h>

#include "trace/machine/grid.hpp"

namespace gpumem::trace {
namespace {

std::string coordinates(Dim3 position) {
  return fmt::format("({},{},{})", position.x, position.y, position.z);
}

}  // namespace

Dim3 position_in(Dim3 extent, uint64_t index) {
  return {index % extent.x, index / extent.x % extent.y, index / extent.x / extent.y};
}

Block::Block(Grid& whole, Cluster& its_cluster, int rank_in_cluster, std::vector<Segment> buffers)
    : grid(whole),
      cluster(its_cluster),
      program(grid.program),
      launch(grid.launch),
      patterns(grid.patterns),
      tally(grid.tally),
      findings(grid.findings),
      rank(rank_in_cluster),
      memory(program, std::move(buffers), threads, launch.shared_bytes),
      ordering(grid.clock, threads, rank, static_cast<int>(grid.cluster_shape.volume())) {
  for (int index = 0; index * kLanes < threads; ++index) warps.emplace_back(*this, index);
  for (size_t first = 0; first + Warpgroup::kWarps <= warps.size(); first += Warpgroup::kWarps)
    warpgroups.emplace_back(std::span(warps).subspan(first, Warpgroup::kWarps));
}

std::string Block::describe(int thread, LineId line, std::string_view does) const {
  return fmt::format("{}: {} of {} {}", program.lines[line].name(), thread_name(thread), name(), does);
}

std::string Block::name_of(uint64_t index) const {
  return "block " + coordinates(position_in(launch.grid, index));
}

std::string Block::thread_name(int thread) const {
  return "thread " + coordinates(position_in(launch.block, thread));
}

void Block::land_copies() {
  copies.end_block();
  bulk_copies.end_block();
  for (Warpgroup& warpgroup : warpgroups) warpgroup.end_block();
}

void Block::start(uint64_t weight) {
  const Dim3 shape = grid.cluster_shape, within = position_in(shape, rank);
  position = {cluster.position.x * shape.x + within.x, cluster.position.y * shape.y + within.y,
              cluster.position.z * shape.z + within.z};
  number = position.x + launch.grid.x * (position.y + launch.grid.y * position.z);
  instructions = 0;
  ordering.start_block();
  shadow.start_block();
  shared_doubts.clear();
  local_doubts.clear();
  global_shadow.start_block(weight);
  barriers.start_block();
  for (Warp& warp : warps) warp.start();
}

bool Block::take_turn(uint64_t instruction_budget) {
  global_shadow.start_turn();
  bool any_ran = false;
  for (Warp& warp : warps) {
    const uint64_t failed_before = grid.failed_waits, instructions_before = instructions;
    if (!warp.take_turn()) continue;
    any_ran = true;
    grid.instructions += instructions - instructions_before;
    grid.add_effort(instructions - instructions_before);
    if (grid.failed_waits == failed_before) grid.failed_waits = 0;
    if (warp.live() != 0 && (instructions > instruction_budget || grid.effort > grid.most_effort)) {
      throw BudgetSpent(
          warp.describe_position(fmt::format(
              "has not ended within the budget of {} warp instructions for a block", instruction_budget)),
          global_shadow.has_read_signals());
    }
  }
  return any_ran;
}

void Block::require_ended() {
  for (Warp& warp : warps) {
    if (warp.live() != 0) throw Defect(warp.describe_position("waits at a barrier that cannot complete"));
  }
}

}  // namespace gpumem::trace
