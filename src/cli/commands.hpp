#pragma once

#include "cli/command.hpp"

namespace gpumem::cli {

// In the order that --help lists them.
inline std::vector<Command> all_commands() { return {}; }

}  // namespace gpumem::cli
