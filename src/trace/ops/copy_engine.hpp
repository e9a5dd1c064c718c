#pragma once

// The parts of one lane's bulk copy. Its bytes move at once, and the race detector holds them as in flight.

#include "trace/ops/access.hpp"
#include "trace/ops/atomic.hpp"

namespace gpumem::trace {

// What a bulk reduction does with the elements that are there; null for a copy.
struct Reduction {
  Combine combine = nullptr;
  Type type;
};

class CopyEngine {
 public:
  CopyEngine(Warp& warp, int lane, Reduction reduction = {})
      : warp_(warp), lane_(lane), reduction_(reduction) {}

  // `alignment` is what the instruction asks of the address.
  const std::byte* read_global(Region from, uint64_t alignment);
  void write_global(Region to, uint64_t alignment, const std::byte* values);

  // The read is in flight until its bulk group has been waited for, or else until `mbarrier`'s phase ends.
  const std::byte* read_shared(Region from, uint64_t alignment, const Mbarrier* mbarrier = nullptr);

  // Reports undefined values among what read_shared() gave, now that they are going somewhere.
  void require_defined(const std::byte* values, uint64_t bytes) const;

  // To any block of the cluster. The write is in flight until `mbarrier`'s phase ends.
  void write_shared(Region to, uint64_t alignment, const std::byte* values, const Mbarrier& mbarrier);

  // Bytes of a box that lie outside its tensor, which arrive in sectors as the rest do.
  void add_fill(uint64_t bytes, uint64_t times = 1);

  // Adds all the global memory that it has touched to the counts, as one request.
  void count() const;

  // ptxas issues one store for all the lanes that give the same operands, but a reduction for each.
  bool repeats(const CopyEngine& store) const {
    return reduction_.combine == nullptr && last_read_ == store.last_read_ &&
           last_written_ == store.last_written_ && global_bytes_ == store.global_bytes_;
  }

 private:
  Targets locate(Space space, Region region, uint64_t alignment, bool writes);
  PerLane<std::byte*> to_store(const std::byte* old, const std::byte* values, uint64_t bytes);
  void add_sectors(Region region, Tally::Kind kind);

  Warp& warp_;
  int lane_;
  Reduction reduction_;
  std::vector<std::byte> reduced_;
  bool met_unwritten_ = false;
  Tally::Kind kind_ = Tally::Kind::bulk_load;
  uint64_t sectors_ = 0, global_bytes_ = 0;
  Address last_read_ = 0, last_written_ = 0;  // in shared and in global memory
};

}  // namespace gpumem::trace
