#pragma once

#include <gmock/gmock.h>

#include "support/program.hpp"
#include "support/results.hpp"

namespace gpumem::testing {

// Skips, with the reason, where there is no card.
class OnCard : public ::testing::Test {
 protected:
  void SetUp() override {
    static const Outcome devices = gpumem({"devices"});
    if (devices.status == 3) GTEST_SKIP() << devices.err;
    is_hopper = devices.out.find("sm_90") != std::string::npos;
  }

  static std::string own(const std::string& file) { return source_path("tests/data/own/" + file); }

  bool is_hopper = false;
};

}  // namespace gpumem::testing
