#include "trace/ops/bulk.hpp"

#include <fmt/format.h>

#include <cmath>

#include "trace/ops/copy_engine.hpp"
#include "trace/ops/mbarrier.hpp"
#include "trace/ops/tensor_maps.hpp"

namespace gpumem::trace {
namespace {

constexpr uint64_t kSlot = model::kWidestLane;
constexpr uint16_t kNanFill = 0x7FF7;  // what the card repeats, for every type of float

// Where a copy into shared memory lands: in one block, or by multicast at the same place in several.
class Destination {
 public:
  Destination(Decoder& d, size_t mbarrier_operand)
      : to_(d.access(0, Space::shared, kSlot, true)),
        mbarrier_(d.access(mbarrier_operand, Space::shared, sizeof(uint64_t), true)) {
    if (!d.take("mbarrier::complete_tx::bytes")) throw NotCovered{};
    if (!d.take("multicast::cluster")) return;
    ranks_ = d.source(mbarrier_operand + 1);
    d.note_other_blocks();
  }

  // Calls `write(address, mbarrier)` for each block, and then counts `bytes` there.
  void deliver(Warp& warp, int lane, uint64_t bytes, const auto& write) const {
    const auto deliver_to = [&](Address to, Address signal) {
      Mbarrier& mbarrier = mbarrier_at(warp, lane, locate_run(warp, lane, mbarrier_, signal));
      write(to, mbarrier);
      complete_bytes(warp, mbarrier, bytes);
    };
    const Address to = address_of(warp, lane, to_), signal = address_of(warp, lane, mbarrier_);
    if (ranks_ == kNoReg) return deliver_to(to, signal);
    for (const int rank : LanesOf{warp[ranks_].get<uint16_t>(lane)})
      deliver_to(mapped_to(rank, to), mapped_to(rank, signal));
  }

 private:
  Access to_, mbarrier_;
  Reg ranks_ = kNoReg;
};

// Emits a step that calls `copy(warp, lane)` for each lane.
void for_each_lane(Decoder& d, const auto& copy) {
  d.emit([copy](Warp& warp) {
    for (const int lane : LanesOf{warp.active}) copy(warp, lane);
  });
}

// Likewise for a `store` that gives its engine, to be counted unless it repeats another lane's.
void for_each_store(Decoder& d, const auto& store) {
  d.emit([store](Warp& warp) {
    std::vector<CopyEngine> issued;
    for (const int lane : LanesOf{warp.active}) {
      CopyEngine engine = store(warp, lane);
      if (std::ranges::any_of(issued, [&](const CopyEngine& other) { return engine.repeats(other); }))
        continue;
      engine.count();
      issued.push_back(std::move(engine));
    }
  });
}

uint64_t size_in(Warp& warp, int lane, Reg size) {
  const uint64_t bytes = warp[size].low[lane];
  if (bytes % kSlot == 0) return bytes;
  throw Defect(
      warp.describe(lane, fmt::format("copies {} bytes in bulk, which is no multiple of 16", bytes)));
}

void copy_run_to_shared(Decoder& d, Space space, Reduction reduction) {
  for_each_lane(d, [=, to = Destination(d, 3), from = d.access(1, space, kSlot, false), size = d.source(2)](
                       Warp& warp, int lane) {
    const Region source{address_of(warp, lane, from), size_in(warp, lane, size)};
    if (source.bytes == 0) return;
    CopyEngine engine(warp, lane, reduction);
    const std::byte* values = space == Space::global ? engine.read_global(source, kSlot) : nullptr;
    to.deliver(warp, lane, source.bytes, [&](Address address, const Mbarrier& mbarrier) {
      if (space == Space::shared)
        engine.require_defined(values = engine.read_shared(source, kSlot, &mbarrier), source.bytes);
      engine.write_shared({address, source.bytes}, kSlot, values, mbarrier);
      engine.count();
    });
  });
}

void copy_run_to_global(Decoder& d, Reduction reduction) {
  for_each_store(
      d, [=, to = d.access(0, Space::global, kSlot, true), from = d.access(1, Space::shared, kSlot, false),
          size = d.source(2)](Warp& warp, int lane) {
        const uint64_t bytes = size_in(warp, lane, size);
        CopyEngine engine(warp, lane, reduction);
        if (bytes == 0) return engine;
        const std::byte* values = engine.read_shared({address_of(warp, lane, from), bytes}, kSlot);
        engine.require_defined(values, bytes);
        engine.write_global({address_of(warp, lane, to), bytes}, kSlot, values);
        return engine;
      });
}

// A box in shared memory, whose swizzle goes by its addresses.
struct Tile {
  const TensorDescriptor& map;
  Address address;

  uint64_t bytes() const { return map.rows() * map.pitch(); }
  uint64_t place_of(uint64_t offset) const {
    return swizzled(address + offset, map.swizzle_span()) - address;
  }

  // Calls `visit(place, done, bytes)` for the pieces of `part` of the box, as the swizzle scatters them.
  void for_each_piece(Region part, const auto& visit) const {
    for (uint64_t at = part.address, bytes = 0; at < part.end(); at += bytes) {
      bytes = map.swizzle == 0 ? part.bytes : std::min(part.end() - at, kSlot - at % kSlot);
      visit(place_of(at), at - part.address, bytes);
    }
  }

  // Calls `visit(region)` for all that the box takes, which leaves out the gaps after short rows.
  void for_each_region(const auto& visit) const {
    if (map.pitch() == map.row_bytes()) return visit(Region{0, bytes()});
    for (uint64_t row = 0; row < map.rows(); ++row) {
      for_each_piece({row * map.pitch(), map.row_bytes()},
                     [&](uint64_t place, uint64_t, uint64_t size) { visit(Region{place, size}); });
    }
  }
};

Tile aligned_tile(const Warp& warp, int lane, const TensorDescriptor& map, Address address) {
  if (address % model::kLineBytes == 0) return {map, address};
  throw Defect(warp.describe(
      lane, "copies a tensor's box at a misaligned shared address: it needs a multiple of 128"));
}

void round_to_tf32(std::byte* values, uint64_t bytes) {
  for (uint64_t at = 0; at < bytes; at += sizeof(float)) {
    uint32_t bits = 0;
    std::memcpy(&bits, values + at, sizeof bits);
    if (std::isfinite(same_bits<float>(bits))) bits = (bits + 0xFFF + (bits >> 13 & 1)) & ~0x1FFFU;
    std::memcpy(values + at, &bits, sizeof bits);
  }
}

void load_box(Decoder& d) {
  for_each_lane(d, [to = Destination(d, 2), from = BoxOperand(d, 1)](Warp& warp, int lane) {
    const auto [descriptor, rows] = from.read(warp, lane);
    const TensorDescriptor& map = descriptor;
    std::vector<uint16_t> box(Tile{map, 0}.bytes() / sizeof(uint16_t),
                              map.fills_with_nan != 0 ? kNanFill : 0),
        placed(box.size());
    auto* const plain = reinterpret_cast<std::byte*>(box.data());
    auto* const image = reinterpret_cast<std::byte*>(placed.data());
    CopyEngine engine(warp, lane);
    for (const auto& [offset, source] : rows) {
      std::memcpy(plain + offset, engine.read_global(source, 1), source.bytes);
      if (map.rounds_to_tf32()) round_to_tf32(plain + offset, source.bytes);
      engine.add_fill(offset % map.pitch());
      engine.add_fill(map.row_bytes() - offset % map.pitch() - source.bytes);
    }
    engine.add_fill(map.row_bytes(), map.rows() - rows.size());
    to.deliver(warp, lane, map.rows() * map.row_bytes(), [&](Address address, const Mbarrier& mbarrier) {
      const Tile tile = aligned_tile(warp, lane, map, address);
      tile.for_each_piece({0, tile.bytes()}, [&](uint64_t place, uint64_t done, uint64_t bytes) {
        std::memcpy(image + place, plain + done, bytes);
      });
      tile.for_each_region([&](Region part) {
        engine.write_shared({address + part.address, part.bytes}, kSlot, image + part.address, mbarrier);
      });
      engine.count();
    });
  });
}

void store_box(Decoder& d, std::array<Combine, 2> combines) {
  for_each_store(
      d, [=, to = BoxOperand(d, 0), from = d.access(1, Space::shared, kSlot, false)](Warp& warp, int lane) {
        const auto [descriptor, rows] = to.read(warp, lane);
        const Tile tile = aligned_tile(warp, lane, descriptor, address_of(warp, lane, from));
        const DType type = descriptor.element_type();
        const Combine combine = combines[is_float(type) ? 1 : 0];
        if (combine == nullptr && combines[0] != nullptr)
          throw Defect(warp.describe(lane, "reduces floats by an operation that is for integers"));
        CopyEngine engine(warp, lane, {combine, {type}});
        const std::byte* image = nullptr;
        tile.for_each_region([&](Region part) {
          image = engine.read_shared({tile.address + part.address, part.bytes}, kSlot) - part.address;
        });
        std::vector<std::byte> row(descriptor.row_bytes());
        for (const auto& [offset, target] : rows) {
          tile.for_each_piece({offset, target.bytes}, [&](uint64_t place, uint64_t done, uint64_t bytes) {
            engine.require_defined(image + place, bytes);
            std::memcpy(&row[done], image + place, bytes);
          });
          engine.write_global(target, 1, row.data());
        }
        return engine;
      });
}

// For integers and for floats, since only the tensor map tells which it holds.
std::array<Combine, 2> take_tensor_reduction(Decoder& d) {
  return {take_combination(d, {}), float_combination(d)};
}

}  // namespace

void copy_in_bulk(Decoder& d) {
  const bool reduces = d.take("reduce"), is_tensor = d.take("tensor");
  d.ignore({"tile", "noftz"});
  if (d.take("prefetch")) {
    d.ignore({"L2", "global", "1d", "2d", "3d", "4d", "5d"});
    for (size_t i = 0; i < d.operand_count(); ++i) d.operand(i);
    return;
  }
  const Space to = d.take_space(), from = d.take_space();
  const bool stores = to == Space::global && from == Space::shared && d.take("bulk_group");
  if (!stores && (to != Space::shared || (from != Space::global && (from != Space::shared || is_tensor))))
    throw NotCovered{};
  if (reduces) d.note_signal(to);
  if (is_tensor)
    return stores ? store_box(d, reduces ? take_tensor_reduction(d) : std::array<Combine, 2>{}) : load_box(d);
  Reduction reduction;
  if (reduces) reduction.type = d.take_type(), reduction.combine = take_combination(d, reduction.type);
  stores ? copy_run_to_global(d, reduction) : copy_run_to_shared(d, from, reduction);
}

void store_asynchronously(Decoder& d, bool reduces) {
  take_hints(d);
  d.ignore({"v2", "v4"});
  const Type type = d.take_type();
  const Reduction reduction{reduces ? take_combination(d, type) : nullptr, type};
  const std::vector<Reg> values = d.sources(1, type);
  const uint64_t bytes = values.size() * type.bytes();
  if (d.take_space() != Space::shared || bytes > kSlot) throw NotCovered{};
  d.emit([reduces, access = d.access(0, Space::shared, bytes, true)](Warp& warp) {
    warp.block.tally.count(warp, reduces ? Tally::Kind::cluster_atomic : Tally::Kind::cluster_store,
                           warp.block.memory.locate(warp, access, warp.active), warp.active,
                           reduces ? model::Op::atomic : model::Op::store, {0, access.bytes});
  });
  for_each_lane(d, [=, to = Destination(d, 2)](Warp& warp, int lane) {
    std::array<std::byte, kSlot> data;
    for (size_t i = 0; i < values.size(); ++i) {
      const auto value = warp[values[i]].get<uint64_t>(lane);
      std::memcpy(&data[i * type.bytes()], &value, type.bytes());
      if (warp.doubts.any()) warp.doubts.require_defined(warp, values[i], bit(lane));
    }
    to.deliver(warp, lane, bytes, [&](Address address, const Mbarrier& mbarrier) {
      CopyEngine(warp, lane, reduction).write_shared({address, bytes}, bytes, data.data(), mbarrier);
    });
  });
}

}  // namespace gpumem::trace
