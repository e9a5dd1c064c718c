#pragma once

#include <gmock/gmock.h>

#include <cstdlib>

#include "support/program.hpp"
#include "support/results.hpp"

namespace gpumem::testing {

// Skips, with the reason, where there is no usable card. A GPU runner sets GPUMEM_REQUIRE_GPU, and then the
// test fails instead, so that a broken driver cannot pass for success.
class OnCard : public ::testing::Test {
 protected:
  void SetUp() override {
    static const Outcome devices = gpumem({"devices"});
    if (devices.status == 3 && std::getenv("GPUMEM_REQUIRE_GPU") == nullptr) GTEST_SKIP() << devices.err;
    ASSERT_EQ(devices.status, 0) << devices.err;
    is_hopper = devices.out.contains("sm_90");
  }

  static std::string own(const std::string& file) { return source_path("tests/data/own/" + file); }

  bool is_hopper = false;
};

}  // namespace gpumem::testing
