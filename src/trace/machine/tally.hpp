#pragma once

// Hands requests to the model, and adds up their costs by source line.

#include <unordered_map>

#include "model/request.hpp"
#include "results/traffic.hpp"
#include "trace/machine/address_space.hpp"
#include "trace/machine/request_patterns.hpp"

namespace gpumem::trace {

class Tally {
 public:
  // What a line's costs are listed by. Each has a row in kColumns of tally.cpp.
  enum class Kind {
    global_load,
    global_store,
    global_atomic,
    local_load,
    local_store,
    shared_load,
    shared_store,
    shared_atomic,
    shared_copy,
    shared_wgmma,
    cluster_load,
    cluster_store,
    cluster_atomic,
    constant_load,
    texture_load,
    bulk_load,
    bulk_store,
  };
  static constexpr size_t kKinds = static_cast<size_t>(Kind::bulk_store) + 1;

  explicit Tally(size_t lines) : lines_(lines) {}

  uint64_t weight = 1;  // how many blocks the running one stands for; zero if nobody wants counts

  // One request of `lanes`, for `part` of what each one's target points to.
  void count(Warp& warp, Kind kind, const Targets& targets, Mask lanes, model::Op op, Region part) {
    if (lanes != 0 && weight != 0) count_request(warp, kind, targets, lanes, op, part);
  }

  // Both sides of a cp.async.cg, whose costs depend on each other.
  void count_bypassing_copy(Warp& warp, const Targets& sources, const Targets& targets);

  // For a request whose cost is known.
  void add(const Warp& warp, Kind kind, model::Cost cost);

  // Of other blocks of the same launch, which made no global atomics.
  void add(const Tally& other);

  // `fill_in` adds the source of a line.
  Traffic traffic(const Program& program,
                  const std::function<void(const SourceLine&, LineTraffic&)>& fill_in) const;

 private:
  struct Sum {
    uint64_t requests = 0, actual = 0, ideal = 0, worst_excess = 0;

    void add(const Sum& more);
  };

  // As in RequestPatterns, for a pair of requests.
  struct CopyAnswer {
    Mask lanes = 0;
    PerLane<uint64_t> sources;
    PerLane<uint32_t> targets;
    model::Cost in_global, in_shared;
  };
  static constexpr size_t kCopyAnswers = 256;

  // The sectors that atomics have sent to one 128-byte line, which L2 serves one after another.
  struct Queue {
    uint64_t sectors = 0, weighted_sectors = 0;
    uint64_t block = 0;
    bool has_several_blocks = false;
  };

  void count_request(Warp& warp, Kind kind, const Targets& targets, Mask lanes, model::Op op, Region part);
  void enqueue(const Warp& warp, model::Request atomics);

  std::vector<CopyAnswer> copy_answers_;
  std::vector<std::array<Sum, kKinds>> lines_;
  std::unordered_map<Address, Queue> queues_;
};

}  // namespace gpumem::trace
