#include "trace/fixture.hpp"

namespace gpumem::trace {
namespace {

struct TraceMatrices : TraceTest {
  TraceMatrices() : TraceTest("matrices") {}

  Traffic check_product(const std::string& kernel, int depth) {
    const std::vector<float> a = random<float>(16 * depth, -3, 3), b = random<float>(depth * 8, -3, 3);
    std::vector<float> expected(16 * 8);
    for (int i = 0; i < 16 * 8; ++i) {
      for (int k = 0; k < depth; ++k) expected[i] += a[i / 8 * depth + k] * b[k * 8 + i % 8];
    }
    const BufferId c = zeros<float>(expected.size());
    const Traffic traffic = run(kernel, {1}, {32}, {c, buffer(a), buffer(b)});
    EXPECT_EQ(read<float>(c), expected) << kernel;
    return traffic;
  }
};

TEST_F(TraceMatrices, LdmatrixFeedsMmaAndPaddingRemovesItsConflicts) {
  EXPECT_EQ(check_product("through_ldmatrix<__half, 16>", 16).counts["shared_load_wavefronts"], 4U * 2 + 2);
  EXPECT_EQ(check_product("through_ldmatrix<__nv_bfloat16, 24>", 16).counts["shared_load_wavefronts"],
            4U + 2);
}

TEST_F(TraceMatrices, OtherTypes) {
  check_product("in_tf32", 8);
  check_product("in_f64", 4);
  check_product("in_bytes", 32);
}

TEST_F(TraceMatrices, StmatrixAndMovmatrixTranspose) {
  const std::vector<uint16_t> in = random<uint16_t>(64, 0, 60'000);
  const BufferId out = zeros<uint16_t>(128);
  EXPECT_EQ(run("turn", {1}, {32}, {out, buffer(in)}).counts["shared_store_wavefronts"], 1U);
  for (int i = 0; i < 128; ++i) EXPECT_EQ(read<uint16_t>(out)[i], in[i % 8 * 8 + i % 64 / 8]);
}

}  // namespace
}  // namespace gpumem::trace
