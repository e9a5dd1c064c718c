// Moves, and conversions of addresses.

#include "trace/ops/opcodes.hpp"

namespace gpumem::trace {
namespace {

constexpr uint32_t kNoRank = 16;  // past any cluster, so that an access there is out of bounds

// "mov.b64 d, {low, high}"
void pack(Decoder& d, Type type) {
  const std::vector<Reg> pieces = d.sources(1);
  if (pieces.size() > type.bytes()) throw NotCovered{};
  const Reg piece_bits = d.constant(type.bytes() * 8 / pieces.size());
  const auto append = [](uint64_t upper, uint32_t piece, uint32_t bits) {
    return upper << bits | (piece & ((1ULL << bits) - 1));
  };
  Reg packed = pieces.back();
  for (size_t i = pieces.size() - 1; i-- > 0;) {
    packed = d.compute(lanewise<uint64_t, uint32_t, uint32_t>(append), {packed, pieces[i], piece_bits});
  }
  d.copy(d.result(), packed);
}

// "mov.b64 {low, high}, a"
void unpack(Decoder& d, Type type) {
  const std::vector<Reg> pieces = d.results();
  const Reg whole = d.source(1, type);
  const auto piece = [](uint64_t a, uint32_t shift) { return static_cast<uint32_t>(a >> shift); };
  for (size_t i = 0; i < pieces.size(); ++i) {
    d.compute(pieces[i], lanewise<uint64_t, uint32_t>(piece),
              {whole, d.constant(i * type.bytes() * 8 / pieces.size())});
  }
}

void move(Decoder& d) {
  const Type type = d.take_type();
  if (d.operand(0).kind == ptx::Operand::Kind::list) return unpack(d, type);
  if (d.operand(1).kind == ptx::Operand::Kind::list) return pack(d, type);
  d.copy(d.result(), d.source(1, type));
}

Address generic_start(Space space) {
  return space == Space::shared ? kGenericShared : space == Space::local ? kGenericLocal : 0;
}

void convert_address(Decoder& d) {
  if (!d.take("u64")) throw NotCovered{};
  const Address start = generic_start(d.take_space());
  d.compute(d.result(), wide_sum(), {d.source(1), d.constant(d.take("to") ? -start : start)});
}

void test_space(Decoder& d) {
  const auto lies_in = [](Address address, Address start) {
    const bool in_window = address >> 32 == kGenericShared >> 32 || address >> 32 == kGenericLocal >> 32;
    return start == 0 ? !in_window : address >> 32 == start >> 32;
  };
  const Space space = d.take_space();
  if (space == Space::constant || space == Space::param) throw NotCovered{};
  d.compute(d.result(), lanewise<Address, Address>(lies_in), {d.source(1), d.constant(generic_start(space))});
}

// The same place in the block of another rank. A generic address keeps its upper half.
void map_address(Decoder& d) {
  d.take_space();
  d.take_type();
  d.note_other_blocks();
  const auto mapped = [](Address address, uint32_t rank) {
    return address >> 32 << 32 | mapped_to(std::min(rank, kNoRank), address);
  };
  d.compute(d.result(), lanewise<Address, uint32_t>(mapped), {d.source(1), d.source(2)});
}

void rank_of_address(Decoder& d) {
  d.take_space();
  d.take_type();
  const auto rank = [](uint32_t address, uint32_t own) {
    return address >> kRankShift == 0 ? own : (address >> kRankShift) - 1;
  };
  d.compute(d.result(), lanewise<uint32_t, uint32_t>(rank),
            {d.source(1), special_register(d, "%cluster_ctarank")});
}

}  // namespace

Opcodes move_opcodes() {
  return {{"mov", move},
          {"cvta", convert_address},
          {"isspacep", test_space},
          {"mapa", map_address},
          {"getctarank", rank_of_address}};
}

}  // namespace gpumem::trace
