// mma.sync and wmma.mma.

#include "trace/ops/fragment.hpp"

namespace gpumem::trace {
namespace {

// result = a * b + c
void multiply(Decoder& d, bool names_factors) {
  const auto [m, n, k] = take_shape(d);
  const Type result_type = d.take_type();
  const FactorType of_a = names_factors ? take_factor_type(d) : FactorType{DType::f16};
  const FactorType of_b = names_factors ? take_factor_type(d) : of_a;
  const Type addend_type = d.take_type();
  const bool saturates = d.take("satfinite");
  const bool is_of_floats = is_float(result_type.element);
  const auto fits = [&](DType factor) {
    return is_of_floats ? is_float(factor) : !is_float(factor) && size_of(factor) == 1;
  };
  if (!fits(of_a.type) || !fits(of_b.type) || is_float(addend_type.element) != is_of_floats ||
      (saturates && is_of_floats) || m > 32)
    throw NotCovered{};
  d.ignore({"rn"});
  gather_whole_warp(d);
  d.emit([saturates, result = Fragment::sums(result_type.element, d.results(), m, n),
          a = Fragment::left(of_a, d.sources(1), m, k), b = Fragment::right(of_b, d.sources(2), k, n),
          c = Fragment::sums(addend_type.element, d.sources(3, addend_type), m, n)](Warp& warp) {
    if (warp.doubts.any()) follow_doubts(warp, result, a.origins_by_row(warp), b.origins_by_row(warp), &c);
    Matrix left(a.rows, a.columns()), right(b.columns(), b.rows), sums(a.rows, b.rows);
    a.read(warp, left);
    b.read(warp, right);
    c.read(warp, sums);
    add_product(sums, left, right);
    result.write(warp, sums, saturates);
  });
}

// Volta's m8n8k4 of f16 is four products at once, in a layout of its own.
void multiply_tiles(Decoder& d) {
  if (!d.take("row") || !d.take("col") || (d.has("m8n8k4") && !d.has("f64"))) throw NotCovered{};
  multiply(d, true);
}

void warp_matrix(Decoder& d) {
  if (d.take("load")) return transfer_fragment(d, false);
  if (d.take("store")) return transfer_fragment(d, true);
  if (!d.take("mma")) throw NotCovered{};
  d.ignore({"row", "col"});
  multiply(d, d.has("bf16") || d.has("tf32") || d.has("s32") || d.has("f64"));
}

}  // namespace

Opcodes product_opcodes() { return {{"mma", multiply_tiles}, {"wmma", warp_matrix}}; }

}  // namespace gpumem::trace
