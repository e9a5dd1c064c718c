#pragma once

// What a cp.async.cg costs. It bypasses L1, so the banks are written as each 128-byte line arrives from L2,
// and the rule for stores does not apply.

#include "model/request.hpp"

namespace gpumem::model {

// Its wavefronts. The ideal is what they would be if shared memory were laid out as the source is, and free
// of bank conflicts.
Cost bypassing_copy_cost(const Request& copy);

// Its global side, as the card counts it: a line is asked once for each 32 bytes of shared memory that it
// fills.
Cost bypassing_copy_sectors(const Request& copy);

}  // namespace gpumem::model
