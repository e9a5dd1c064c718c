#include "trace/machine/grid.hpp"

namespace gpumem::trace {

Dim3 cluster_shape_of(const Launch& launch) {
  return launch.cluster.value_or(launch.module->kernel(launch.kernel).cluster.value_or(Dim3()));
}

Dim3 groups_of(const Launch& launch) {
  const Dim3 group = launch.cooperative ? launch.grid : cluster_shape_of(launch);
  return {launch.grid.x / group.x, launch.grid.y / group.y, launch.grid.z / group.z};
}

Grid::Grid(const Program& code, const Launch& work, std::vector<Segment> buffers, int multiprocessor_count)
    : program(code), launch(work), multiprocessors(multiprocessor_count), tally(code.lines.size()) {
  if (launch.cooperative)
    buffers.push_back(
        {"the grid's barrier", Space::global, {workspace(), workspace_.size()}, workspace_.data(), true});
  for (uint64_t i = 0; i < (launch.cooperative ? clusters.volume() : 1); ++i) {
    Cluster& cluster = clusters_.emplace_back();
    for (uint64_t rank = 0; rank < cluster_shape.volume(); ++rank)
      cluster.blocks.push_back(&blocks_.emplace_back(*this, cluster, rank, buffers));
    for (Block* block : cluster.blocks) block->memory.map_cluster(cluster);
  }
}

uint64_t Grid::run(uint64_t index, uint64_t weight, uint64_t instruction_budget) {
  const uint64_t before = effort;
  start(index, weight);
  take_turns(instruction_budget);
  for (Block& block : blocks_) block.require_ended();
  for (const Cluster& cluster : clusters_) cluster.check_exits();
  return effort - before;
}

void Grid::start(uint64_t index, uint64_t weight) {
  for (Block& block : blocks_) block.land_copies();
  if (clock > kInFlight / 4) {
    clock = 0;
    history.forget();
    for (Block& block : blocks_) block.ordering.forget(), block.shadow.forget();
  }
  history.make_room();
  failed_waits = 0;
  for (Cluster& cluster : clusters_) cluster.start(position_in(clusters, index++), weight);
}

void Grid::take_turns(uint64_t instruction_budget) {
  for (bool any_ran = true; std::exchange(any_ran, false);) {
    for (Block& block : blocks_) any_ran |= block.take_turn(instruction_budget);
  }
}

}  // namespace gpumem::trace
