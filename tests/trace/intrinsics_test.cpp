#include "trace/kernels/intrinsics.cuh"

#include "embedded/kernels.hpp"
#include "trace/fixture.hpp"

namespace gpumem::trace {
namespace {

struct Intrinsic {
  uint32_t expected;
  const char* expression;
};

#define ENTRY(expected, ...) Intrinsic{expected, #__VA_ARGS__},
constexpr std::array kIntrinsics{FOR_EACH_INTRINSIC(ENTRY)};

TEST(TraceIntrinsics, AgreeWithAnH100BitForBit) {
  Tracer tracer;
  const ModulePtr module = embedded_module("intrinsics", trace_test_kernels());
  int which = 0;
  for (const auto& [expected, expression] : kIntrinsics) {
    uint64_t sum = 0;
    const Launch launch{module, "intrinsic", {1}, {kIntrinsicThreads}, {BufferId{0}, which++}};
    EXPECT_NO_THROW(tracer.execute(launch, {{reinterpret_cast<Address>(&sum), sizeof sum}})) << expression;
    EXPECT_EQ(static_cast<uint32_t>(sum), expected) << expression;
  }
}

}  // namespace
}  // namespace gpumem::trace
