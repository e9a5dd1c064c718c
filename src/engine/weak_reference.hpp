#pragma once

// Finds references that prove nothing: a kernel could match their outputs without doing their work.

#include <string>

#include "engine/activity.hpp"
#include "engine/workspace.hpp"
#include "executor/executor.hpp"

namespace gpumem {

// Both give the cause and what to change, or nothing.
std::string unset_variables_of(const Variant& variant);

// The reference is the experiment's first variant. The workspace holds its whole outputs as expected ones.
// Its first copies of the outputs are lost.
std::string weakness_in_outputs(const Experiment& experiment, Executor& executor, const Workspace& workspace,
                                const Watcher& watch);

}  // namespace gpumem
