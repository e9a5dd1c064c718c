// Reading tensor maps, and making them in a kernel.

#include "trace/ops/tensor_maps.hpp"

#include <fmt/format.h>

#include "trace/ops/matrix.hpp"
#include "trace/ops/transfer.hpp"
#include "util/error.hpp"

namespace gpumem::trace {
namespace {

constexpr uint64_t kMapAlignment = 64;

// tensormap.replace is a store to one field. The card packs most fields into parts of words, so it loads
// those first.
void replace_field(Decoder& d) {
  struct Field {
    size_t offset, count = 0;
    size_t loads = 1, stores = 1;  // on the card
  };
  using Map = TensorDescriptor;
  const auto field =
      d.take_from<Field>({{"global_address", {offsetof(Map, address), 0, 0}},
                          {"global_stride", {offsetof(Map, strides), Map::kMostAxes - 1, 1, 2}},
                          {"global_dim", {offsetof(Map, extents), Map::kMostAxes, 0}},
                          {"box_dim", {offsetof(Map, box), Map::kMostAxes}},
                          {"element_stride", {offsetof(Map, steps), Map::kMostAxes}},
                          {"rank", {offsetof(Map, last_axis)}},
                          {"elemtype", {offsetof(Map, type)}},
                          {"interleave_layout", {offsetof(Map, interleave)}},
                          {"swizzle_mode", {offsetof(Map, swizzle)}},
                          {"fill_mode", {offsetof(Map, fills_with_nan)}}});
  d.ignore({"tile", "b1024"});
  const Type type = d.take_type();
  const uint64_t axis = field.count > 0 ? d.literal(1) : 0;
  if (axis >= std::max<size_t>(field.count, 1)) throw NotCovered{};
  Access access = d.access(0, d.take_space(), type.bytes(), true);
  access.offset += field.offset + axis * type.bytes();
  const auto requests = [&](size_t count) {
    return Requests{.issued = std::vector<Region>(count, {0, access.bytes})};
  };
  emit_store(d, {access, type, {d.source(d.operand_count() - 1, type)}, requests(field.stores)});
  access.writes = false;
  emit_load(d, {access, type, {d.temporary()}, requests(field.loads)});
}

// tensormap.cp_fenceproxy: the warp copies a map from shared to global memory, a word a lane.
void publish_map(Decoder& d) {
  if (d.take_space() != Space::global || d.take_space() != Space::shared || d.literal(2) != TensorMap::kBytes)
    throw NotCovered{};
  take_hints(d);
  d.ignore({"tensormap::"});
  gather_whole_warp(d);
  const auto synchronize = [](Warp& warp) { warp.block.ordering.synchronize(warp.index, kAllLanes); };
  const auto own_word = [&](size_t operand, Space space, bool writes) {
    Access access = d.access(operand, space, model::kWordBytes, writes);
    access.base = d.compute(lanewise<Address, uint32_t>(
                                [](Address map, uint32_t lane) { return map + lane * model::kWordBytes; }),
                            {access.base, special_register(d, "%laneid")});
    return access;
  };
  const Reg word = d.temporary();
  d.emit(synchronize);
  emit_load(d, {own_word(1, Space::shared, false), {}, {word}});
  emit_store(d, {.access = own_word(0, Space::global, true), .registers = {word}, .is_counted = false});
  d.emit([](Warp& warp) {  // ptxas stores the words by atomic exchanges
    constexpr int kSectors = TensorMap::kBytes / model::kSectorBytes;
    warp.block.tally.add(warp, Tally::Kind::global_atomic, {kSectors, kSectors});
  });
  d.emit(synchronize);
  emit_fence(d);
}

void tensor_map(Decoder& d) {
  if (d.take("replace")) return replace_field(d);
  if (!d.take("cp_fenceproxy")) throw NotCovered{};
  publish_map(d);
}

}  // namespace

BoxOperand::BoxOperand(Decoder& d, size_t operand) {
  const auto axes = d.take_from<size_t>({{"1d", 1}, {"2d", 2}, {"3d", 3}, {"4d", 4}, {"5d", 5}});
  const std::vector<ptx::Operand>& parts = d.operand(operand).items;
  if (parts.size() != 2) throw NotCovered{};
  map_ = d.access(parts[0], Space::generic, TensorMap::kBytes, false);
  map_.alignment = kMapAlignment;
  for_each_item(parts[1], [&](const ptx::Operand& item) { corner_.push_back(d.source(item)); });
  if (corner_.size() != axes) throw NotCovered{};
}

std::pair<TensorDescriptor, std::vector<TensorDescriptor::Row>> BoxOperand::read(Warp& warp, int lane) const {
  const auto fail = [&](const std::string& does) { throw Defect(warp.describe(lane, does)); };
  const Targets source = warp.block.memory.locate(warp, map_, bit(lane));
  if ((source.shared | source.local) != 0)
    fail(
        "uses a tensor map that is in neither global nor constant memory; a parameter must be "
        "__grid_constant__");
  if (source.watched != 0) warp.block.global_shadow.read(warp, source, {0, map_.bytes}, GlobalOp::load);
  TensorDescriptor map;
  std::memcpy(&map, source.host[lane], sizeof map);
  if (const std::string flaw = map.flaw(); !flaw.empty()) fail("uses an invalid tensor map: " + flaw);
  if (map.interleave != 0)
    throw Unsupported(warp.describe(lane, "uses an interleaved tensor map, which trace does not cover"));
  if (map.last_axis + 1 != corner_.size())
    fail(fmt::format("gives {} coordinates to a tensor map of {} axes", corner_.size(), map.last_axis + 1));

  TensorDescriptor::Coordinates corner{};
  for (size_t i = 0; i < corner_.size(); ++i) corner[i] = warp[corner_[i]].get<int32_t>(lane);
  if (int64_t{corner[0]} * size_of(map.element_type()) % model::kWidestLane != 0)
    fail(fmt::format(
        "starts a box at element {} of its rows, which is misaligned: it needs a multiple of 16 bytes",
        corner[0]));
  return {map, map.rows_inside(corner)};
}

Opcodes tensor_map_opcodes() { return {{"tensormap", tensor_map}}; }

}  // namespace gpumem::trace
