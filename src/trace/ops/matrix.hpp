#pragma once

// What the matrix instructions have in common. All share one layout: in a tile of 8 rows, lane 4 * row + i
// holds the i-th quarter of the row.

#include "model/request.hpp"
#include "trace/ops/opcodes.hpp"

namespace gpumem::trace {

constexpr int kRows = model::kMatrixRows;

// Takes .sync.aligned. The steps that follow run on all 32 lanes together.
void gather_whole_warp(Decoder& d);

// Of a tile of 16-bit elements. Gives `result`.
Reg emit_transposition(Decoder& d, Reg result, Reg source);

// wmma.load and wmma.store.
void transfer_fragment(Decoder& d, bool stores);

}  // namespace gpumem::trace
