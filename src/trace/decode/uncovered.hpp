#pragma once

// What a user is told of an instruction that the tracer cannot run.

#include "trace/machine/program.hpp"

namespace gpumem::trace {

// "mma.sp.sync.aligned"; for a call or a special register, with its name.
std::string spelling_of(const ptx::Statement& statement);

// Names the feature as the source knows it, and says what to do.
std::string why_not_covered(const ptx::Statement& statement, const SourceLine& line);

}  // namespace gpumem::trace
