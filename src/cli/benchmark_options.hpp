#pragma once

// What `run` and `trace` share: the selection, the outputs, and the way from one to the other.

#include "cli/outputs.hpp"
#include "config/config.hpp"
#include "engine/supervisor.hpp"

namespace gpumem::cli {

struct Cards {
  std::function<std::vector<Job>()> jobs;  // one for each; a dry run does not ask
  bool together = false;
};

struct BenchmarkOptions {
  Selection selection;
  std::optional<std::string> seed;
  bool dry_run = false;
  Outputs outputs;

  // The selection's options, then `own`, then the outputs'.
  std::vector<Option> around(const std::vector<Option>& own);

  Config config() const;

  // Checks the plan against `stand_in` before any job opens its executor, then runs it or prints it.
  ExitStatus run(const Config& config, const Device& stand_in, const Cards& cards) const;
  ExitStatus run(const Config& config, const Device& stand_in, const Job& job) const {
    return run(config, stand_in, Cards{[&] { return std::vector{job}; }});
  }
};

// Runs on the card that --device names.
Job gpu_job(const std::optional<std::string>& device);

// Shows progress, where stderr is a terminal, and warnings.
Measurements supervise_aloud(const Job& job);

}  // namespace gpumem::cli
