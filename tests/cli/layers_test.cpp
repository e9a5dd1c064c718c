#include <gmock/gmock.h>

#include "support/program.hpp"

namespace gpumem::testing {
namespace {

TEST(Layers, TheLintNamesEachIncludeThatGoesAgainstThem) {
  const Scratch root;
  root.write("CMakeLists.txt", "gpumem_layer(low)\ngpumem_layer(gpu low)\ngpumem_layer(high gpu)\n");
  root.write("src/high/a.cpp", "#include \"low/b.hpp\"\n");
  root.write("src/gpu/c.cpp", "#include <cuda.h>\n");
  const std::string lint = "'" + source_path("scripts/check-layers") + "'";
  EXPECT_EQ(shell(root, lint).status, 0);

  root.write("src/low/b.hpp", "#include \"high/a.hpp\"\n#include <cublas_v2.h>\n");
  const Outcome outcome = shell(root, lint);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.err,
            "src/low/b.hpp: the layer low may not include high/a.hpp\n"
            "src/low/b.hpp: the layer low may not include cublas_v2.h\n");
}

}  // namespace
}  // namespace gpumem::testing
