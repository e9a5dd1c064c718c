#pragma once

// Finds references that prove nothing: a kernel could match their outputs without doing their work.

#include <string>

#include "executor/executor.hpp"
#include "engine/activity.hpp"
#include "engine/workspace.hpp"

namespace gpumem {

// Both give the cause and what to change, or nothing. The reference is the experiment's first variant.
std::string weakness_in_code(const Experiment& experiment);

// The workspace holds the reference's whole outputs as expected ones. Its first copies of the outputs are
// lost.
std::string weakness_in_outputs(const Experiment& experiment, Executor& executor, const Workspace& workspace,
                                const Watcher& watch);

}  // namespace gpumem
