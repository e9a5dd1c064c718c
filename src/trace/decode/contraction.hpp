#pragma once

#include "trace/decode/linkage.hpp"

namespace gpumem::trace {

// Fuses products into the sums that use them, as ptxas does where neither names a rounding: a*b-c is then
// rounded once. Its rules, as its machine code shows them:
//
// - The two lie in one basic block, with only moves and negations between them.
// - A product is fused into all that use it or into none.
// - Of a sum's two products, one that nothing else uses is preferred, and then the first.
void contract_products(LinkedFunction& function);

}  // namespace gpumem::trace
