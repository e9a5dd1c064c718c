#pragma once

#include <vector>

#include "compile/compiler.hpp"
#include "config/config.hpp"
#include "config/own/buffers.hpp"

namespace gpumem {

constexpr size_t kMostPoints = 10'000;

// Both steps throw InputError.
class Planner {
 public:
  using CheckFiles = std::function<void(const std::vector<std::string>&)>;

  // Finds every mistake that it can with no card and no compiler. `check_headers` is later given the files
  // that the sources include.
  Planner(const Config& config, const Device& stand_in, CheckFiles check_headers = {});

  const Config& config() const { return config_; }

  // One experiment for each point of each benchmark, in the config's order, with the chosen variants marked.
  // A point that comes up twice is run once.
  std::vector<Experiment> plan(const Device& device) const;

 private:
  const Config& config_;
  CheckFiles check_headers_;
  mutable own::FileCache files_;
  Compiler compiler_;
};

// Has each suite add its own figures to a card's rows, and say what they show.
std::vector<Summary> summarise(const Config& config, std::vector<Row>& rows);

}  // namespace gpumem
