#include "trace/ops/copy_engine.hpp"

#include "trace/machine/grid.hpp"
#include "util/units.hpp"

namespace gpumem::trace {

Targets CopyEngine::locate(Space space, Region region, uint64_t alignment, bool writes) {
  warp_.block.grid.add_effort(region.bytes / model::kSectorBytes);
  return locate_run(warp_, lane_,
                    {.space = space, .bytes = region.bytes, .alignment = alignment, .writes = writes},
                    region.address);
}

PerLane<std::byte*> CopyEngine::to_store(const std::byte* old, const std::byte* values, uint64_t bytes) {
  reduced_.assign(values, values + bytes);
  const uint64_t size = reduction_.type.bytes();
  for (uint64_t at = 0; reduction_.combine != nullptr && at + size <= bytes; at += size) {
    uint64_t a = 0, b = 0;
    std::memcpy(&a, old + at, size);
    std::memcpy(&b, values + at, size);
    a = reduction_.combine(reduction_.type, a, b);
    std::memcpy(&reduced_[at], &a, size);
  }
  PerLane<std::byte*> sources{};
  sources[lane_] = reduced_.data();
  return sources;
}

void CopyEngine::add_sectors(Region region, Tally::Kind kind) {
  kind_ = kind;
  sectors_ += divide_up(region.end(), model::kSectorBytes) - region.address / model::kSectorBytes;
  global_bytes_ += region.bytes;
}

const std::byte* CopyEngine::read_global(Region from, uint64_t alignment) {
  const Targets source = locate(Space::global, from, alignment, false);
  if (source.watched != 0) warp_.block.global_shadow.read(warp_, source, {0, from.bytes}, GlobalOp::load);
  add_sectors(from, Tally::Kind::bulk_load);
  return source.host[lane_];
}

void CopyEngine::write_global(Region to, uint64_t alignment, const std::byte* values) {
  const Targets target = locate(Space::global, to, alignment, true);
  const PerLane<std::byte*> sources = to_store(target.host[lane_], values, to.bytes);
  if (target.watched != 0) {
    warp_.block.global_shadow.write(warp_, target, to.bytes, sources,
                                    reduction_.combine != nullptr ? GlobalOp::atomic : GlobalOp::store);
  } else {
    std::memcpy(target.host[lane_], sources[lane_], to.bytes);
  }
  add_sectors(to, Tally::Kind::bulk_store);
  last_written_ = to.address;
}

const std::byte* CopyEngine::read_shared(Region from, uint64_t alignment, const Mbarrier* mbarrier) {
  Block& block = warp_.block;
  const Targets source = locate(Space::shared, from, alignment, false);
  if (source.shared == 0)
    throw Defect(warp_.describe(lane_, "copies in bulk from another block's shared memory"));
  const Region region{static_cast<Address>(source.host[lane_] - block.memory.shared()), from.bytes};
  last_read_ = from.address;
  met_unwritten_ |= block.shadow.read(warp_, source, {0, from.bytes}, Manner::asynchronous);
  block.shadow.require_proxy_fence(warp_, lane_, region);
  if (mbarrier != nullptr) {
    block.shadow.settle(region, warp_.agent(lane_), mbarrier->agent);
  } else {
    block.bulk_copies.add(warp_, bit(lane_), source.host, from.bytes);
  }
  return source.host[lane_];
}

void CopyEngine::require_defined(const std::byte* values, uint64_t bytes) const {
  for (uint64_t at = 0; met_unwritten_ && at < bytes; at += model::kWordBytes)
    report(warp_.block,
           origin_of_load(warp_, lane_, values + at, std::min<uint64_t>(model::kWordBytes, bytes - at)));
}

void CopyEngine::write_shared(Region to, uint64_t alignment, const std::byte* values,
                              const Mbarrier& mbarrier) {
  const Targets target{.host = locate(Space::shared, to, alignment, true).host, .shared = bit(lane_)};
  std::byte* host = target.host[lane_];
  Block& owner = warp_.block.cluster.owner_of(host);
  warp_.block.cluster.check_started(warp_, lane_, owner);
  const bool reduces = reduction_.combine != nullptr;
  if (reduces) {
    met_unwritten_ |= owner.shadow.read(warp_, target, {0, to.bytes}, Manner::asynchronous_atomic);
    require_defined(host, to.bytes);
  }
  owner.shadow.write(warp_, target, to.bytes, to_store(host, values, to.bytes),
                     reduces ? Manner::asynchronous_atomic : Manner::asynchronous);
  owner.shadow.settle({static_cast<Address>(host - owner.memory.shared()), to.bytes}, warp_.agent(lane_),
                      mbarrier.agent);
}

void CopyEngine::add_fill(uint64_t bytes, uint64_t times) {
  kind_ = Tally::Kind::bulk_load;
  sectors_ += times * divide_up(bytes, model::kSectorBytes);
  global_bytes_ += times * bytes;
}

void CopyEngine::count() const {
  if (sectors_ == 0) return;
  warp_.block.tally.add(
      warp_, kind_,
      {static_cast<int>(sectors_), static_cast<int>(divide_up(global_bytes_, model::kSectorBytes))});
}

}  // namespace gpumem::trace
