#pragma once

// Hands requests to the model, and adds up their costs by source line.

#include "model/request.hpp"
#include "results/traffic.hpp"
#include "trace/machine/address_space.hpp"

namespace gpumem::trace {

class Tally {
 public:
  explicit Tally(size_t lines) : lines_(lines) {}

  uint64_t weight = 1;  // how many blocks the running one stands for; zero if nobody wants counts

  // The last two are rated by line and for a gate, but the card's load and store counters leave them out.
  enum class Kind { load, store, atomic, async_copy };

  // One request of `lanes`, which all lie in `space`, for `part` of what each one's target points to.
  void count(Warp& warp, const Targets& targets, model::Space space, Mask lanes, model::Op op, Region part,
             Kind kind) {
    if (lanes != 0 && weight != 0)
      add(warp, targets, {space, op, static_cast<int>(part.bytes), lanes}, part.address, kind);
  }
  void count(Warp& warp, const Targets& targets, model::Space space, Mask lanes, model::Op op, Region part) {
    count(warp, targets, space, lanes, op, part, op == model::Op::store ? Kind::store : Kind::load);
  }

  // The shared side of a cp.async.cg, whose cost depends on where it reads too.
  void count_bypassing_copy(Warp& warp, const Targets& sources, const Targets& targets);

  // `text_of` gives the source of a line.
  Traffic traffic(const Program& program, const std::function<std::string(const SourceLine&)>& text_of) const;

 private:
  struct Sum {
    uint64_t requests = 0, actual = 0, ideal = 0, worst_excess = 0;
  };
  using ByKind = std::array<Sum, 4>;

  struct Shape {
    model::Space space;
    model::Op op;
    int width;
    Mask lanes;

    bool operator==(const Shape&) const = default;
  };

  // Every block and every round of a loop makes the same shared requests, so the model's answers are kept.
  struct Answer {
    Shape shape;
    PerLane<uint32_t> offsets;
    model::Cost cost;
  };
  static constexpr size_t kAnswers = 2048;

  void add(Warp& warp, const Targets& targets, Shape shape, Address offset, Kind kind);
  void add(Warp& warp, model::Space space, Kind kind, model::Cost cost);
  static model::Request request_of(Shape shape, const Targets& targets, Address shift, uint64_t stride);
  model::Cost shared_cost(Shape shape, const Targets& targets, Address shift);

  std::vector<Answer> answers_{kAnswers};
  std::vector<std::array<ByKind, 3>> lines_;  // by model::Space
};

}  // namespace gpumem::trace
