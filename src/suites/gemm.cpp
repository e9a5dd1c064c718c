#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "embedded/kernels.hpp"
#include "gemm/shapes.hpp"
#include "suites/catalog.hpp"
#include "suites/finding.hpp"
#include "util/error.hpp"
#include "util/units.hpp"

namespace gpumem {
namespace {

using gemm::kShapes;

std::vector<uint64_t> extents(const std::string& shape) {
  std::vector<uint64_t> sides = parse_shape(shape, "MxNxK");
  if (std::ranges::max(sides) > kGiB) throw InputError("M, N and K can each be at most 1073741824");
  return sides;
}

uint64_t tiles(const gemm::Shape& shape, const LibraryProduct& product) {
  return divide_up(product.m, shape.rows) * divide_up(product.n, shape.cols);
}

// Large tiles are faster, but may leave SMs idle. A launch lasts as long as the SM with the most tiles takes.
size_t tuned_shape(const LibraryProduct& product, const Device& device) {
  const auto duration = [&](const gemm::Shape& shape) {
    return divide_up(tiles(shape, product), device.multiprocessors) * shape.rows * shape.cols / shape.speed;
  };
  return std::ranges::min_element(kShapes, {}, duration) - kShapes;
}

void build(Experiment& experiment, const Target& target) {
  const std::vector<uint64_t> sides = extents(experiment.params.at("shape"));
  const uint64_t m = sides[0], n = sides[1], k = sides[2];
  const LibraryProduct product{.a = experiment.add({"a", DType::f32, m * k, Role::in}),
                               .b = experiment.add({"b", DType::f32, k * n, Role::in}),
                               .c = experiment.add({"c", DType::f32, m * n, Role::out}),
                               .m = static_cast<int>(m),
                               .n = static_cast<int>(n),
                               .k = static_cast<int>(k)};

  const auto launch = [&](const std::string& kernel, uint64_t blocks, uint64_t threads,
                          uint64_t shared_bytes) {
    return Launch{embedded_module("gemm"),
                  "gemm::" + kernel,
                  {blocks},
                  {threads},
                  {product.c, product.a, product.b, product.m, product.n, product.k},
                  shared_bytes};
  };
  const auto tiled = [&](const std::string& kernel, size_t index, uint64_t slices) {
    const gemm::Shape& shape = kShapes[index];
    return launch(fmt::format("{}<{}>", kernel, index), tiles(shape, product), shape.threads(),
                  slices * shape.slice_bytes());
  };
  const auto add = [&](const std::string& name, const Work& work) -> Variant& {
    return experiment.variants.emplace_back(
        Variant{.name = name,
                .work = work,
                .reference = launch("reference", divide_up(m * n, 256), 256, 0),
                .flops = 2 * m * n * k});
  };

  const std::string lacking = needs_sm(target, 80, "cp.async");
  const size_t best = tuned_shape(product, target.device);
  add("single_buffer", tiled("single_buffer", 0, 1));
  add("ping_pong", tiled("ping_pong", 0, 2));
  add("cp_async", tiled("cp_async", 0, kShapes[0].stages)).unavailable = lacking;
  add("tuned", lacking.empty() ? tiled("cp_async", best, kShapes[best].stages) : tiled("ping_pong", 0, 2));

  // cuBLAS may add in another order, and rounding errors grow as a random walk does.
  add("cublas", product).tolerance = 1e-6 * std::sqrt(static_cast<double>(k));
}

std::string finding(Rows rows) {
  const Rows point = largest_point(rows);
  return sentence_at(point,
                     {compare(point, "ping_pong", "single_buffer"), compare(point, "cp_async", "ping_pong"),
                      compare(point, "tuned", "single_buffer")}) +
         sentence("Overall, ", {share_of(rows, "tuned", "cublas")});
}

}  // namespace

Suite gemm_suite() {
  return {
      .name = "gemm",
      .question = "What does double buffering buy an fp32 matrix product?",
      .parameters = {{"shape", "MxNxK: A is M x K and B is K x N",
                      [](const std::string& text) {
                        return fmt::format("{}", fmt::join(extents(text), "x"));
                      },
                      timed_or_traced({"2048x2048x2048"}, {"128x256x32"})}},
      .variants = {{"single_buffer",
                    "128x128x8 tiles, 8x8 results a thread; load, barrier, multiply, barrier"},
                   {"ping_pong", "two buffers in shared memory, and two sets of operands in registers"},
                   {"cp_async", "three buffers, filled by cp.async"},
                   {"tuned", "the fastest of these that the card has, with a tile that suits the shape"},
                   {"cublas", "cuBLAS SGEMM without tensor cores", true}},
      .build = build,
      .finding = finding,
  };
}

}  // namespace gpumem
