#pragma once

#include "trace/ops/opcodes.hpp"

namespace gpumem::trace {

// cp.async.bulk and cp.reduce.async.bulk, of plain memory or of a tensor's box.
void copy_in_bulk(Decoder& d);

// st.async and red.async: a few bytes to any block of the cluster, which an mbarrier there counts.
void store_asynchronously(Decoder& d, bool reduces = false);

}  // namespace gpumem::trace
