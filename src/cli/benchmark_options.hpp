#pragma once

// What `run` and `trace` share: the selection, the outputs, and the way from one to the other.

#include "cli/outputs.hpp"
#include "engine/config.hpp"
#include "engine/supervisor.hpp"

namespace gpumem::cli {

struct BenchmarkOptions {
  Selection selection;
  std::optional<std::string> seed;
  bool dry_run = false;
  Outputs outputs;

  // The selection's options, then `own`, then the outputs'.
  std::vector<Option> around(const std::vector<Option>& own);

  Config config() const;

  // Checks the plan against `stand_in` before `job` opens its executor, then runs it or prints it.
  ExitStatus carry_out(const Config& config, const Device& stand_in, Job job) const;
};

// Runs on the card that --device names.
Job gpu_job(const std::optional<std::string>& device);

// Shows progress, where stderr is a terminal, and warnings.
Measurements supervise_aloud(const Job& job);

}  // namespace gpumem::cli
