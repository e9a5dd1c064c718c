#pragma once

// One request that moves values between registers and memory.

#include "trace/ops/access.hpp"

namespace gpumem::trace {

struct Transfer {
  Access access;
  Type type;  // of each register's element
  std::vector<Reg> registers;
  Requests requests{{{0, access.bytes}}, {{0, access.bytes}}};
  Manner manner = Manner::plain;
  GlobalOp global_op = access.writes ? GlobalOp::store : GlobalOp::load;
  bool may_spin = false;  // a loop may be waiting for what it reads to change
  bool is_counted = true;
  bool is_indexed_constant = false;  // its lanes may differ, so it cannot be an instruction's operand
};

void emit_load(Decoder& d, const Transfer& transfer);
void emit_store(Decoder& d, const Transfer& transfer);

}  // namespace gpumem::trace
