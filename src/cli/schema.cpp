#include "config/schema.hpp"

#include "cli/commands.hpp"
#include "util/files.hpp"

namespace gpumem::cli {

Command schema_command() {
  return {.name = "schema",
          .summary = "Print the JSON Schema of configs, for an editor",
          .examples = {"gpumem schema > config.schema.json"},
          .run = [] {
            write_output("-", config_schema());
            return ExitStatus::ok;
          }};
}

}  // namespace gpumem::cli
