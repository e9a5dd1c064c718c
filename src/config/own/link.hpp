#pragma once

#include "compile/compiler.hpp"
#include "config/own/draft.hpp"
#include "suites/suite.hpp"

namespace gpumem::own {

// Completes the drafts of one benchmark with what the compiler says of their kernels. Throws InputError.
std::vector<Experiment> link(const Description& description, std::vector<Draft> drafts,
                             const CompiledSources& compiled, const Target& target);

}  // namespace gpumem::own
