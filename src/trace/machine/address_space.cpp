#include "trace/machine/address_space.hpp"

#include <fmt/format.h>

#include "trace/machine/grid.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace gpumem::trace {
namespace {

uint64_t distance(Region region, Address address) {
  const uint64_t offset = address - region.address;
  if (static_cast<int64_t>(offset) < 0) return -offset;
  return offset < region.bytes ? 0 : offset - region.bytes;
}

GPUMEM_VECTOR_LOOPS PerLane<Address> addresses_of(Warp& warp, const Access& access, Mask lanes) {
  const Register& base = warp[access.base];
  PerLane<Address> addresses;
  if (access.wide_base) {
    for (int lane = 0; lane < kLanes; ++lane) addresses[lane] = base.get<Address>(lane) + access.offset;
  } else {
    const auto offset = static_cast<uint32_t>(access.offset);
    for (int lane = 0; lane < kLanes; ++lane) addresses[lane] = base.low[lane] + offset;
  }
  for (const int lane : LanesOf{~lanes}) addresses[lane] = addresses[first_lane(lanes)];
  return addresses;
}

// Tests every lane at once with bit operations, since that vectorises and nearly every request passes.
GPUMEM_VECTOR_LOOPS bool all_fit(const PerLane<Address>& addresses, Region region, const Access& access) {
  const Address last = region.end() - access.bytes;
  uint64_t signs = 0;
  uint64_t low_bits = 0;
  for (const Address address : addresses) {
    signs |= (address - region.address) | (last - address);
    low_bits |= address;
  }
  return signs >> 63 == 0 && (low_bits & (access.alignment - 1)) == 0;
}

GPUMEM_VECTOR_LOOPS void point_all(PerLane<std::byte*>& __restrict host, const PerLane<Address>& addresses,
                                   Address shift, uint64_t stride) {
  for (int lane = 0; lane < kLanes; ++lane, shift += stride)
    host[lane] = reinterpret_cast<std::byte*>(addresses[lane] + shift);
}

// The data then arrives while the request is counted and checked. Four lanes fill a cache line at most.
[[gnu::always_inline]] inline void prefetch(const PerLane<std::byte*>& host) {
  for (int lane = 0; lane < kLanes; lane += 4) __builtin_prefetch(host[lane]);
}

void touch(LazyMemory::Pending& pending, const PerLane<Address>& addresses, Mask lanes, uint64_t bytes) {
  // A buffer starts on a page, and an aligned access lies within one. Only a bulk copy may be longer.
  const Address first = addresses[first_lane(lanes)];
  Address differing_bits = 0;
  for (const Address address : addresses) differing_bits |= address ^ first;
  if (differing_bits < LazyMemory::kPageBytes) lanes = bit(first_lane(lanes));
  for (const int lane : LanesOf{lanes}) pending.touch({addresses[lane], bytes});
}

void add_lanes(Targets& targets, const Segment& segment, Mask lanes) {
  if (segment.is_watched) targets.watched |= lanes;
  if (segment.space == Space::global) targets.global |= lanes;
  if (segment.space == Space::shared) (segment.is_remote ? targets.remote : targets.shared) |= lanes;
  if (segment.space == Space::local) targets.local |= lanes;
}

}  // namespace

AddressSpace::AddressSpace(const Program& program, std::vector<Segment> buffers, int threads,
                           uint64_t dynamic_shared_bytes)
    : program_(program),
      stack_bytes_(program.stack_bytes),
      shared_size_(program.static_shared_bytes() + dynamic_shared_bytes),
      shared_rows_(divide_up(shared_size_, model::kLineBytes)),
      stacks_(round_up(threads, kLanes) * stack_bytes_),
      global_(std::move(buffers)),
      shared_(program.shared),
      local_{{"its local memory", Space::local}} {
  for (const Storage& variable : program.variables) global_.push_back(variable.segment);
  for (const Storage& parameter : program.parameters) global_.push_back(parameter.segment);
  shared_.back().region.bytes = dynamic_shared_bytes;
  for (Segment& segment : shared_) segment.host = shared() + program.offset_of(segment);
}

void AddressSpace::map_cluster(const Cluster& cluster) {
  if (!program_.reaches_other_blocks) return;
  for (const Block* block : cluster.blocks) {
    for (size_t i = 0; i < own_shared_; ++i) {
      Segment segment = block->memory.shared_[i];
      segment.region.address = mapped_to(block->rank, segment.region.address);
      segment.is_remote = &block->memory != this;
      segment.name += fmt::format(" at rank {}", block->rank);
      shared_.push_back(std::move(segment));
    }
  }
}

AddressSpace::Window AddressSpace::window_of(Space space, Address address) const {
  if (space == Space::shared) return {shared_};
  if (space == Space::local) return {local_};
  const auto near = [&](Address start) {
    return space == Space::generic && (address - start + kGiB) >> 32 == 0;
  };
  if (near(kGenericShared)) return {shared_, kGenericShared};
  if (near(kGenericLocal)) return {local_, kGenericLocal};
  return {global_};
}

Targets AddressSpace::locate(Warp& warp, const Access& access, Mask lanes) {
  return locate(warp, access, addresses_of(warp, access, lanes), lanes);
}

Targets AddressSpace::locate(Warp& warp, const Access& access, const PerLane<Address>& addresses,
                             Mask lanes) {
  local_[0].region.bytes = warp.stack_top();
  local_[0].host = stack(warp.thread(0));

  Targets targets;
  for (Mask rest = lanes; rest != 0;) {
    const int lane = first_lane(rest);
    const Window window = window_of(access.space, addresses[lane]);
    const auto segment = std::ranges::find_if(window.segments, [&](const Segment& candidate) {
      return holds(candidate.region, addresses[lane] - window.start, access.bytes);
    });
    if (segment == window.segments.end() || (addresses[lane] & (access.alignment - 1)) != 0 ||
        (access.writes && (segment->space == Space::constant || segment->space == Space::param))) {
      reject(warp, lane, access, window, addresses[lane]);
    }

    const Region region{window.start + segment->region.address, segment->region.bytes};
    const Address to_host = reinterpret_cast<Address>(segment->host) - region.address;
    const uint64_t stride = segment->space == Space::local ? stack_bytes_ : 0;
    Mask found = bit(lane);
    if (rest == lanes && all_fit(addresses, region, access)) {
      point_all(targets.host, addresses, to_host, stride);
      found = lanes;
      if (segment->space == Space::global) prefetch(targets.host);
    } else {
      auto* host = reinterpret_cast<std::byte*>(addresses[lane] + to_host + lane * stride);
      for (const int i : LanesOf{rest == lanes ? found | ~lanes : found}) targets.host[i] = host;
    }
    if (segment->pending != nullptr) {
      if (!segment->pending->is_done()) touch(*segment->pending, addresses, found, access.bytes);
      if (auto& footprint = warp.block.grid.footprint) footprint->add(addresses, found, access.bytes);
    }
    add_lanes(targets, *segment, found);
    rest &= ~found;
  }
  return targets;
}

void AddressSpace::reject(const Warp& warp, int lane, const Access& access, Window window, Address address) {
  address -= window.start;
  const auto nearest = std::ranges::min_element(
      window.segments, {}, [&](const Segment& segment) { return distance(segment.region, address); });
  std::string place = fmt::format("out of bounds, at address {:#x}", address);
  if (nearest != window.segments.end() && distance(nearest->region, address) < 16 * kGiB) {
    const std::string offset = fmt::format(
        "at offset {} of {}", static_cast<int64_t>(address - nearest->region.address), nearest->name);
    if (!holds(nearest->region, address, access.bytes)) {
      place = fmt::format("out of bounds, {} ({} bytes)", offset, nearest->region.bytes);
    } else if (address % access.alignment != 0) {
      place = fmt::format("{}, which is misaligned: it needs a multiple of {}", offset, access.alignment);
    } else {
      place = offset + ", which is read-only";
    }
  }
  throw Defect(warp.describe(lane, fmt::format("{} {} {}", access.writes ? "writes" : "reads",
                                               counted(access.bytes, "byte"), place)));
}

std::string AddressSpace::describe_shared(uint64_t offset) const {
  const auto start = [&](const Segment& segment) { return program_.offset_of(segment); };
  const Segment& segment =
      *std::prev(std::ranges::upper_bound(std::span(shared_).first(own_shared_), offset, {}, start));
  return fmt::format("offset {} of {}", offset - start(segment), segment.name);
}

std::string AddressSpace::describe_global(Address address) const {
  const Segment& segment = *std::ranges::find_if(
      global_, [&](const Segment& candidate) { return holds(candidate.region, address, 1); });
  return fmt::format("offset {} of {}", address - segment.region.address, segment.name);
}

}  // namespace gpumem::trace
