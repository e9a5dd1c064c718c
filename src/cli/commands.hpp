#pragma once

#include "cli/command.hpp"

namespace gpumem::cli {

Command explain_command();
Command layout_command();

// In the order that --help lists them.
inline std::vector<Command> all_commands() { return {explain_command(), layout_command()}; }

}  // namespace gpumem::cli
