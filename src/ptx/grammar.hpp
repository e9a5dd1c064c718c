#pragma once

// The pieces of syntax that occur both inside and outside functions.

#include "ptx/syntax.hpp"

namespace gpumem::ptx {

// ".shared .align 4 .b8": all that the names of one declaration have in common.
Variable parse_attributes(Lexer& lexer);

// "tile[16][17]"
Variable parse_declarator(Lexer& lexer, Variable attributes);

Operand parse_operand(Lexer& lexer, int depth = 0);

// Makes a name refer to the module's variable or function, if there is one.
void resolve_in_module(const Module& module, Operand& operand);

}  // namespace gpumem::ptx
