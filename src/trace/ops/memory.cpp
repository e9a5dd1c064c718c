// Loads and stores.

#include "trace/ops/bulk.hpp"
#include "trace/ops/transfer.hpp"

namespace gpumem::trace {
namespace {

Transfer take_transfer(Decoder& d, Type type, std::vector<Reg> registers, bool writes) {
  const std::string_view vector = d.take_any({"v2", "v4", "v8"});
  const size_t elements = vector.empty() ? 1 : vector[1] - '0';
  const std::string_view order = d.take_any({"volatile", "relaxed", "acquire", "release"});
  if (order == "acquire") d.note_fence();
  if (order == "release") emit_fence(d);
  take_hints(d);

  const size_t address = writes ? 0 : 1;
  Transfer transfer{d.access(address, d.take_space(), elements * type.bytes(), writes), type,
                    std::move(registers)};
  Access& access = transfer.access;
  const uint64_t widest = access.space == Space::shared ? model::kWidestLane : Staging::kWidest;
  if (transfer.registers.size() != elements || access.bytes > widest) throw NotCovered{};
  transfer.may_spin = !order.empty();
  if (transfer.may_spin && order != "volatile") transfer.manner = Manner::atomic;
  if (transfer.may_spin) {
    transfer.global_op = !writes               ? GlobalOp::strong_load
                         : order == "volatile" ? GlobalOp::volatile_store
                                               : GlobalOp::atomic_store;
  } else if (writes && d.variation_of(1) == 0) {
    transfer.global_op = GlobalOp::uniform_store;
  }

  // The parameters of calls lie in the stack here, and in registers on the card.
  transfer.is_counted = access.space != Space::param;
  const std::optional<Symbol> symbol = d.symbol(d.operand(address));
  if (access.space == Space::param && (symbol ? symbol->in_frame : !d.in_kernel()))
    access.space = Space::local;
  transfer.is_indexed_constant = (access.space == Space::constant || access.space == Space::param) &&
                                 (d.variation_of(address) & kVariesByLane) != 0;
  if (transfer.may_spin) d.note_signal(access.space);

  if (const Requests* planned = d.planned_requests()) {
    transfer.requests.issued = planned->issued;
    if (planned->used.size() < elements) transfer.requests.used = planned->used;
  }
  return transfer;
}

void load(Decoder& d) {
  const Transfer transfer = take_transfer(d, d.take_type(), d.results(), false);
  const std::optional<Symbol> symbol = d.symbol(d.operand(1));
  const bool is_named = symbol && !symbol->in_frame && transfer.registers.size() == 1;
  if (const std::optional<Reg> argument =
          is_named ? d.argument_at(symbol->address, transfer.type) : std::nullopt) {
    d.copy(transfer.registers[0], *argument);
  } else {
    emit_load(d, transfer);
  }
}

void store(Decoder& d) {
  if (d.take("async")) return store_asynchronously(d);
  const Type type = d.take_type();
  emit_store(d, take_transfer(d, type, d.sources(1, type), true));
}

void prefetch(Decoder& d) {
  d.take_space();
  d.ignore({"L1", "L2", "L2::", "tensormap"});
  d.operand(0);
}

void create_cache_policy(Decoder& d) {
  d.ignore({"fractional", "L2::", "b64"});
  if (d.operand_count() > 1) d.operand(1);
  d.copy(d.result(), d.constant(0));
}

}  // namespace

Opcodes memory_opcodes() {
  return {{"ld", load},
          {"ldu", load},
          {"st", store},
          {"prefetch", prefetch},
          {"createpolicy", create_cache_policy}};
}

}  // namespace gpumem::trace
