#pragma once

// Each file of ops/ ends in a table of the opcodes that it decodes. A new opcode is one entry in one of them.

#include "trace/decode/decoder.hpp"

namespace gpumem::trace {

using Opcodes = std::map<std::string_view, void (*)(Decoder&)>;

Opcodes integer_opcodes();
Opcodes bit_opcodes();
Opcodes float_opcodes();  // asked first for a statement with a float type, since "add" is in two tables
Opcodes comparison_opcodes();
Opcodes conversion_opcodes();
Opcodes move_opcodes();
Opcodes memory_opcodes();
Opcodes atomic_opcodes();
Opcodes async_opcodes();
Opcodes mbarrier_opcodes();
Opcodes tensor_map_opcodes();
Opcodes wgmma_opcodes();
Opcodes control_opcodes();
Opcodes warp_opcodes();
Opcodes matrix_opcodes();
Opcodes product_opcodes();
Opcodes texture_opcodes();

// Both throw NotCovered.
void decode_opcode(Decoder& d, const ptx::Statement& statement);
Reg special_register(Decoder& d, std::string_view name);

}  // namespace gpumem::trace
