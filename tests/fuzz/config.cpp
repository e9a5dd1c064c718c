#include "engine/plan.hpp"
#include "harness.hpp"

// Making a planner builds every experiment, but starts no compiler.
void gpumem::fuzz::exercise(const std::string& input) {
  Planner(read_config(as_file(input)), nominal_device());
}
