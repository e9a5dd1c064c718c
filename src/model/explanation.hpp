#pragma once

#include <optional>
#include <string>

#include "model/request.hpp"

namespace gpumem::model {

struct Explanation {
  Request request;
  Arch arch = Arch::nvidia;
  Cost cost;
  std::string why;   // one sentence
  std::string cure;  // empty where there is no excess

  // For whoever runs it on a card to fill in.
  std::optional<double> measured_cycles;
  std::optional<double> measured_sectors;   // by hardware counters
  std::optional<double> measured_gb_per_s;  // useful bytes, when the request is repeated through DRAM
};

// `request` has an active lane. A cure counts in elements of `element_bytes`.
Explanation explain(const Request& request, Arch arch, int element_bytes);

}  // namespace gpumem::model
