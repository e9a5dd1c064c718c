#include "trace/ops/opcodes.hpp"

#include "ptx/effects.hpp"

namespace gpumem::trace {

void decode_opcode(Decoder& d, const ptx::Statement& statement) {
  static const Opcodes kForFloats = float_opcodes();
  static const Opcodes kOthers = [] {
    Opcodes all;
    for (const auto table :
         {integer_opcodes, bit_opcodes, comparison_opcodes, conversion_opcodes, move_opcodes, memory_opcodes,
          atomic_opcodes, async_opcodes, mbarrier_opcodes, tensor_map_opcodes, wgmma_opcodes, control_opcodes,
          warp_opcodes, matrix_opcodes, product_opcodes, texture_opcodes}) {
      all.merge(table());
    }
    return all;
  }();
  const bool on_floats = is_float(type_of(statement).element);
  const Opcodes& table = on_floats && kForFloats.contains(statement.opcode) ? kForFloats : kOthers;
  const auto opcode = table.find(statement.opcode);
  if (opcode == table.end()) throw NotCovered{};
  opcode->second(d);
}

}  // namespace gpumem::trace
