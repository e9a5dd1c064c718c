#pragma once

#include "trace/decode/linkage.hpp"

namespace gpumem::trace {

// Whether a function does more with an address in shared memory than to move it about and access it: masks
// it, packs it into a descriptor, or stores it. Such code must get the addresses that a card would give it.
bool inspects_shared_addresses(const LinkedFunction& function);

}  // namespace gpumem::trace
