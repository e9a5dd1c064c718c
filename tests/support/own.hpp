#pragma once

// A small benchmark of a user's own kernel, for tests to vary.

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "support/program.hpp"
#include "support/results.hpp"

namespace gpumem::testing {

constexpr const char* kScale = R"(
#ifndef STRIDE
#define STRIDE 1
#endif
__global__ void scale(float* out, const float* in, float by) { out[threadIdx.x] = by * in[threadIdx.x * STRIDE]; }
__global__ void nothing(float*, const float*, float) {}
)";

template <class T>
std::string raw(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

class Own : public ::testing::Test {
 protected:
  Own() { scratch_.write("scale.cu", kScale); }

  // A benchmark of `scale`, with `changes` merged into it.
  std::string config(const std::string& changes, const std::string& name = "config.json") const {
    nlohmann::json benchmark = nlohmann::json::parse(R"({
        "source": "scale.cu", "grid": 1, "block": 32, "args": ["out", "in", 2], "variants": [{"kernel": "scale"}],
        "buffers": {"in": {"dtype": "f32", "count": 256, "role": "in"},
                    "out": {"dtype": "f32", "count": 32, "role": "out"}}})");
    benchmark.merge_patch(nlohmann::json::parse(changes));
    return scratch_.write(name, nlohmann::json{{"benchmarks", {benchmark}}}.dump());
  }

  Report trace(const std::string& changes) const {
    return results_of({"trace", "--config", config(changes)});
  }

  // What a run says on refusing the config, which it does before it looks for a card.
  std::string refusal(const std::string& changes) const {
    const Outcome outcome = gpumem({"run", "--dry-run", "--config", config(changes)});
    EXPECT_EQ(outcome.status, 2) << changes;
    EXPECT_EQ(outcome.out, "");
    return outcome.err;
  }

  Scratch scratch_;
};

}  // namespace gpumem::testing
