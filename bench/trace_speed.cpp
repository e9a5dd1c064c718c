// Prints how many warp instructions the tracer runs in a second of one core's time, with all counts and
// checks. An argument names the only kernel to run, as for a profiler.

#include <fmt/format.h>

#include <ctime>

#include "embedded/kernels.hpp"
#include "trace/tracer.hpp"

namespace gpumem {

const EmbeddedFiles& bench_kernels();

namespace {

constexpr uint64_t kSide = 512;
constexpr uint64_t kElements = kSide * kSide;
constexpr double kSecondsEach = 0.5;

struct Case {
  const char* kernel;
  Dim3 grid, block;
};

constexpr std::array kCases{
    Case{"copy", {kElements / 256}, {256}},
    Case{"transpose", {kSide / 32, kSide / 32}, {32, 8}},
    Case{"tree_sum", {kElements / 256}, {256}},
    Case{"softmax", {kElements / 256}, {256}},
    Case{"product<1>", {8, 8}, {16, 16}},
    Case{"product<8>", {2, 2}, {16, 16}},
    Case{"pipeline", {1}, {256}},
};

double processor_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

int measure(std::string_view only) {
  trace::Tracer tracer({.blocks = trace::kAllBlocks});
  constexpr uint64_t kBytes = kElements * sizeof(float);
  const Address arena = tracer.memory().reserve(2 * kBytes);
  const Bindings bindings{{arena, kBytes}, {arena + kBytes, kBytes}};
  tracer.memory().fill(bindings[1], {.type = DType::f32});
  const std::vector<Buffer> buffers{{.name = "out", .role = Role::out}, {.name = "in", .role = Role::in}};

  fmt::print("{:<12}{}\n", "kernel", "million warp instructions a second");
  for (const auto& [kernel, grid, block] : kCases) {
    if (!only.empty() && only != kernel) continue;
    const Launch launch{embedded_module("typical", bench_kernels()),
                        kernel,
                        grid,
                        block,
                        {BufferId{0}, BufferId{1}, int{kSide}}};
    const uint64_t before = tracer.instructions();
    const double start = processor_seconds();
    while (processor_seconds() - start < kSecondsEach) {
      const Execution execution = tracer.execute(launch, bindings, {.buffers = buffers});
      if (execution.defect.empty() && execution.failure.empty()) continue;
      fmt::print(stderr, "{}{}\n", execution.defect, execution.failure);
      return 1;
    }
    fmt::print("{:<12}{:5.1f}\n", kernel,
               static_cast<double>(tracer.instructions() - before) / (processor_seconds() - start) / 1e6);
  }
  return 0;
}

}  // namespace
}  // namespace gpumem

int main(int argc, char** argv) { return gpumem::measure(argc > 1 ? argv[1] : ""); }
