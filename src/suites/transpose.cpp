#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>

#include "embedded/kernels.hpp"
#include "experiment/dtype.hpp"
#include "suites/catalog.hpp"
#include "suites/finding.hpp"
#include "suites/transpose_tuning.hpp"
#include "util/units.hpp"

namespace gpumem {
namespace {

std::vector<uint64_t> extents(const std::string& shape) { return parse_shape(shape, "ROWSxCOLS"); }

// A square of floats that streams from DRAM, its odd neighbour, and a list of 3-vectors.
std::vector<std::string> default_shapes(const Target& target) {
  const uint64_t side = uint64_t{1} << (std::bit_width(target.streaming_bytes() / sizeof(float)) - 1) / 2;
  const uint64_t points = target.traced ? side * 8 : side * side / 4;
  return {fmt::format("{0}x{0}", side), fmt::format("{}x{}", side - 1, side + 1),
          fmt::format("{}x3", points)};
}

void build(Experiment& experiment, const Target& target) {
  const std::vector<uint64_t> shape = extents(experiment.params.at("shape"));
  const uint64_t rows = shape[0];
  const uint64_t cols = shape[1];
  const DType type = parse_dtype(experiment.params.at("dtype"));
  const uint64_t bytes = rows * cols * size_of(type);
  const BufferId in = experiment.add({"in", type, rows * cols, Role::in});
  const BufferId out = experiment.add({"out", type, rows * cols, Role::out});

  const auto launch = [&](const std::string& kernel, uint64_t blocks, Dim3 block) {
    return Launch{embedded_module("transpose"),
                  fmt::format("transpose::{}<{}>", kernel, unsigned_type(size_of(type))),
                  {blocks},
                  block,
                  {out, in, rows, cols}};
  };
  const Launch reference = launch("reference", divide_up(rows * cols, 256), {256});
  const auto by_tiles = [&](const char* kernel) {
    return launch(kernel, divide_up(rows, 32) * divide_up(cols, 32), {32, 8});
  };
  for (const char* name : {"naive", "scattered_reads", "tiled", "padded", "swizzled"})
    experiment.variants.push_back({name, by_tiles(name), reference, 2 * bytes});
  experiment.variants.push_back(
      {"tuned",
       tuned_transpose(out, in, rows, cols, size_of(type), target.device).value_or(by_tiles("padded")),
       reference, 2 * bytes});
  experiment.variants.push_back(memcpy_variant(out, in, bytes, target));

  Variant cublas{"cublas", LibraryTranspose{out, in, type, rows, cols}, reference, 2 * bytes};
  if (type != DType::f32 && type != DType::f64) cublas.unavailable = "cuBLAS transposes only f32 and f64";
  experiment.variants.push_back(cublas);
}

std::string finding(Rows rows) {
  const Rows point = largest_point(rows);
  return sentence_at(point, {compare(point, "tiled", "naive"), compare(point, "padded", "tiled"),
                             compare(point, "swizzled", "padded"), compare(point, "tuned", "padded")}) +
         sentence("Overall, ", {share_of(rows, "tuned", "memcpy"), share_of(rows, "tuned", "cublas")});
}

}  // namespace

Suite transpose_suite() {
  return {
      .name = "transpose",
      .question = "Why is a naive transpose slow, and how close to a plain copy can one get?",
      .parameters = {{"dtype", "u8, f16, f32 or f64", one_of("dtype", {"u8", "f16", "f32", "f64"}),
                      always({"f32"})},
                     {"shape", "ROWSxCOLS of the input",
                      [](const std::string& text) {
                        return fmt::format("{}", fmt::join(extents(text), "x"));
                      },
                      default_shapes}},
      .variants = {{"naive", "coalesced reads, scattered writes"},
                   {"scattered_reads", "scattered reads, coalesced writes"},
                   {"tiled", "both coalesced, through a 32x32 shared tile with bank conflicts"},
                   {"padded", "the tile with one more word a row"},
                   {"swizzled", "the tile with column ^ row in place of padding"},
                   {"tuned", "whole words and whole sectors, by a kernel that suits the shape"},
                   {"memcpy", "the driver's copy of the same bytes: the ceiling"},
                   {"cublas", "cuBLAS geam, for f32 and f64", true}},
      .build = build,
      .finding = finding,
  };
}

}  // namespace gpumem
