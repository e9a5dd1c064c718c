#pragma once

#include "cli/command.hpp"

namespace gpumem::cli {

// Parses the command line, runs the subcommand, and turns errors into messages and an exit status.
ExitStatus run_application(int argc, const char* const* argv);

}  // namespace gpumem::cli
