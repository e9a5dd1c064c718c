#include "trace/machine/grid.hpp"
#include "trace/ops/opcodes.hpp"

namespace gpumem::trace {
namespace {

using OfLane = uint64_t (*)(const Warp&, int lane);
using OfWarp = uint64_t (*)(const Warp&);

Dim3 thread_position(const Warp& warp, int lane) {
  return position_in(warp.block.launch.block, warp.thread(lane));
}

Dim3 position_in_cluster(const Warp& warp) {
  return position_in(warp.block.grid.cluster_shape, warp.block.rank);
}

uint64_t instructions_so_far(const Warp& warp) { return warp.block.instructions; }

const std::map<std::string_view, OfLane>& fixed_for_launch() {
  static const std::map<std::string_view, OfLane> kTable{
      {"%tid.x", [](const Warp& warp, int lane) { return thread_position(warp, lane).x; }},
      {"%tid.y", [](const Warp& warp, int lane) { return thread_position(warp, lane).y; }},
      {"%tid.z", [](const Warp& warp, int lane) { return thread_position(warp, lane).z; }},
      {"%ntid.x", [](const Warp& warp, int) { return warp.block.launch.block.x; }},
      {"%ntid.y", [](const Warp& warp, int) { return warp.block.launch.block.y; }},
      {"%ntid.z", [](const Warp& warp, int) { return warp.block.launch.block.z; }},
      {"%nctaid.x", [](const Warp& warp, int) { return warp.block.launch.grid.x; }},
      {"%nctaid.y", [](const Warp& warp, int) { return warp.block.launch.grid.y; }},
      {"%nctaid.z", [](const Warp& warp, int) { return warp.block.launch.grid.z; }},
      {"%cluster_nctaid.x", [](const Warp& warp, int) { return warp.block.grid.cluster_shape.x; }},
      {"%cluster_nctaid.y", [](const Warp& warp, int) { return warp.block.grid.cluster_shape.y; }},
      {"%cluster_nctaid.z", [](const Warp& warp, int) { return warp.block.grid.cluster_shape.z; }},
      {"%nclusterid.x", [](const Warp& warp, int) { return warp.block.grid.clusters.x; }},
      {"%nclusterid.y", [](const Warp& warp, int) { return warp.block.grid.clusters.y; }},
      {"%nclusterid.z", [](const Warp& warp, int) { return warp.block.grid.clusters.z; }},
      {"%cluster_ctaid.x", [](const Warp& warp, int) { return position_in_cluster(warp).x; }},
      {"%cluster_ctaid.y", [](const Warp& warp, int) { return position_in_cluster(warp).y; }},
      {"%cluster_ctaid.z", [](const Warp& warp, int) { return position_in_cluster(warp).z; }},
      {"%cluster_ctarank", [](const Warp& warp, int) -> uint64_t { return warp.block.rank; }},
      {"%cluster_nctarank", [](const Warp& warp, int) { return warp.block.grid.cluster_shape.volume(); }},
      {"%is_explicit_cluster",
       [](const Warp& warp, int) -> uint64_t {
         return warp.block.grid.cluster_shape != Dim3() || warp.block.launch.cluster ? ~0U : 0;
       }},
      {"%envreg1", [](const Warp& warp, int) { return warp.block.grid.workspace() >> 32; }},
      {"%envreg2", [](const Warp& warp, int) { return warp.block.grid.workspace(); }},
      {"%dynamic_smem_size", [](const Warp& warp, int) { return warp.block.launch.shared_bytes; }},
      {"%nsmid", [](const Warp& warp, int) -> uint64_t { return warp.block.grid.multiprocessors; }},
      {"%warpid", [](const Warp& warp, int) -> uint64_t { return warp.index; }},
      {"%laneid", [](const Warp&, int lane) -> uint64_t { return lane; }},
      {"%lanemask_eq", [](const Warp&, int lane) -> uint64_t { return bit(lane); }},
      {"%lanemask_lt", [](const Warp&, int lane) -> uint64_t { return bit(lane) - 1; }},
      {"%lanemask_le", [](const Warp&, int lane) -> uint64_t { return bit(lane) * 2 - 1; }},
      {"%lanemask_ge", [](const Warp&, int lane) -> uint64_t { return -bit(lane); }},
      {"%lanemask_gt", [](const Warp&, int lane) -> uint64_t { return -bit(lane) * 2; }},
      {"WARP_SZ", [](const Warp&, int) -> uint64_t { return kLanes; }},
  };
  return kTable;
}

const std::map<std::string_view, OfWarp>& read_each_time() {
  static const std::map<std::string_view, OfWarp> kTable{
      {"%ctaid.x", [](const Warp& warp) { return warp.block.position.x; }},
      {"%ctaid.y", [](const Warp& warp) { return warp.block.position.y; }},
      {"%ctaid.z", [](const Warp& warp) { return warp.block.position.z; }},
      {"%clusterid.x", [](const Warp& warp) { return warp.block.cluster.position.x; }},
      {"%clusterid.y", [](const Warp& warp) { return warp.block.cluster.position.y; }},
      {"%clusterid.z", [](const Warp& warp) { return warp.block.cluster.position.z; }},
      {"%smid", [](const Warp& warp) { return warp.block.number % warp.block.grid.multiprocessors; }},
      {"%clock", instructions_so_far},
      {"%clock64", instructions_so_far},
      {"%globaltimer", instructions_so_far},
  };
  return kTable;
}

}  // namespace

Reg special_register(Decoder& d, std::string_view name) {
  if (name == "%envreg2") d.note_grid_barrier();
  if (fixed_for_launch().contains(name)) return d.preset(name, fixed_for_launch().at(name));
  if (!read_each_time().contains(name)) throw NotCovered{};
  const Reg reg = d.temporary();
  d.emit([reg, value = read_each_time().at(name)](Warp& warp) {
    Register all;
    all.fill(value(warp));
    warp[reg].assign(all, warp.active, true);
  });
  return reg;
}

}  // namespace gpumem::trace
