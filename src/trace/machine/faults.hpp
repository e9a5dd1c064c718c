#pragma once

// What ends a launch early. Each message is one sentence that names the line, the thread and the block.

#include <stdexcept>

namespace gpumem::trace {

// See Execution::defect.
struct Defect : std::runtime_error {
  using runtime_error::runtime_error;
};

struct Race : Defect {
  using Defect::Defect;
};

// See Execution::failure.
struct Failure : std::runtime_error {
  using runtime_error::runtime_error;
};

}  // namespace gpumem::trace
