#pragma once

#include <optional>
#include <string>

#include "model/request.hpp"

namespace gpumem::model {

struct Explanation {
  Request request;
  Arch arch = Arch::nvidia;
  Cost cost;
  std::string why;                        // one sentence
  std::string cure;                       // empty where there is no excess
  std::optional<double> measured_cycles;  // per request; for whoever runs it on a card to fill in
};

// `request` has an active lane. A cure counts in elements of `element_bytes`.
Explanation explain(const Request& request, Arch arch, int element_bytes);

}  // namespace gpumem::model
