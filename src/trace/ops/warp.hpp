#pragma once

#include "trace/machine/warp.hpp"
#include "trace/ops/opcodes.hpp"

namespace gpumem::trace {

// Emits a step in which lanes offer `value`, wait for the lanes that `members` names, and then do `sequel`.
void emit_meeting(Decoder& d, Reg members, Reg value, Sequel sequel);

}  // namespace gpumem::trace
