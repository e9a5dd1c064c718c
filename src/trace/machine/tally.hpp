#pragma once

// Hands requests to the model, and adds up their costs by source line.

#include "core/traffic.hpp"
#include "model/request.hpp"
#include "trace/machine/address_space.hpp"

namespace gpumem::trace {

class Tally {
 public:
  explicit Tally(size_t lines) : lines_(lines) {}

  uint64_t weight = 1;  // how many blocks the running one stands for; zero if nobody wants counts

  // One request of `lanes`, which all lie in `space`, for `part` of what each one's target points to.
  void count(Warp& warp, const Targets& targets, model::Space space, Mask lanes, model::Op op, Region part);

  // The lines come worst first. `text_of` gives their source.
  Traffic traffic(const Program& program, const std::function<std::string(const SourceLine&)>& text_of) const;

 private:
  struct Sum {
    uint64_t requests = 0, actual = 0, ideal = 0, worst_excess = 0;
  };
  using LoadsAndStores = std::array<Sum, 2>;

  std::vector<std::array<LoadsAndStores, 3>> lines_;  // by model::Space
};

}  // namespace gpumem::trace
