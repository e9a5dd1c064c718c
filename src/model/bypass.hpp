#pragma once

// What a cp.async.cg costs. It bypasses L1, so the banks are written as each 128-byte line arrives from L2,
// and the rule for stores does not apply.

#include "model/request.hpp"

namespace gpumem::model {

// The wavefronts of copying 16 bytes a lane from `global` to `shared`, which have the same active lanes. The
// ideal is what they would be if shared memory were laid out as the source is, and free of bank conflicts.
Cost bypassing_copy_cost(const Request& global, const Request& shared);

}  // namespace gpumem::model
