#pragma once

#include "cli/command.hpp"

namespace gpumem::cli {

Command run_command();
Command trace_command();
Command explain_command();
Command layout_command();
Command compare_command();
Command outliers_command();
Command report_command();
Command list_command();
Command devices_command();
Command schema_command();
Command completion_command();

// In the order that --help lists them.
inline std::vector<Command> all_commands() {
  return {run_command(),     trace_command(),    explain_command(),   layout_command(),
          compare_command(), outliers_command(), report_command(),    list_command(),
          devices_command(), schema_command(),   completion_command()};
}

}  // namespace gpumem::cli
