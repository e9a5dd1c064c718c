#pragma once

// Turns a kernel's addresses into host pointers. No access reaches the host without passing through here.

#include "model/request.hpp"
#include "trace/machine/program.hpp"
#include "trace/machine/request_patterns.hpp"

namespace gpumem::trace {

class Cluster;

// An instruction's memory operand.
struct Access {
  Space space = Space::generic;
  Reg base = 0;
  bool wide_base = true;
  uint64_t offset = 0;
  uint64_t bytes = 0;
  uint64_t alignment = 1;
  bool writes = false;
};

// Where each active lane's access lies. An idle lane repeats an active one, so that reading needs no mask.
struct Targets {
  PerLane<std::byte*> host;
  Mask global = 0, shared = 0, local = 0;  // in none: constants and parameters
  Mask remote = 0;                         // in another block's shared memory
  Mask watched = 0;                        // see Segment::is_watched
};

class AddressSpace {
 public:
  AddressSpace(const Program& program, std::vector<Segment> buffers, int threads,
               uint64_t dynamic_shared_bytes);

  // Throws Defect for an access that is misaligned or out of bounds.
  Targets locate(Warp& warp, const Access& access, Mask lanes);

  // Likewise for addresses that are in no register. An idle lane must repeat an active one.
  Targets locate(Warp& warp, const Access& access, const PerLane<Address>& addresses, Mask lanes);

  // Where the request's origin lies on the host, if all of it is aligned and inside one of the block's own
  // shared arrays.
  std::byte* origin_in_shared(const PlacedRequest& request) const {
    const Address start = request.origin + request.pattern.start;
    for (const Segment& segment : std::span(shared_).first(own_shared_)) {
      if (holds(segment.region, start, request.pattern.end - request.pattern.start) &&
          request.pattern.is_aligned)
        return segment.host + static_cast<int64_t>(request.origin - segment.region.address);
    }
    return nullptr;
  }

  // Lets it reach the shared memory of all the cluster's blocks, at the addresses that mapa gives.
  void map_cluster(const Cluster& cluster);

  std::byte* shared() { return reinterpret_cast<std::byte*>(shared_rows_.data()); }
  uint64_t shared_size() const { return shared_size_; }
  std::byte* stack(int thread) { return stacks_.data() + thread * stack_bytes_; }
  uint64_t stack_size() const { return stack_bytes_; }

  // "offset 64 of 'tile'"
  std::string describe_shared(uint64_t offset) const;
  std::string describe_global(Address address) const;

 private:
  // The segments that an address may lie in, and what must be taken from it first.
  struct Window {
    const std::vector<Segment>& segments;
    Address start = 0;
  };

  Window window_of(Space space, Address address) const;
  [[noreturn]] static void reject(const Warp& warp, int lane, const Access& access, Window window,
                                  Address address);

  const Program& program_;
  uint64_t stack_bytes_;
  struct alignas(model::kLineBytes) Row {
    std::array<std::byte, model::kLineBytes> bytes;
  };
  uint64_t shared_size_;
  std::vector<Row> shared_rows_;  // aligned, so that a host pointer tells its sector
  std::vector<std::byte> stacks_;
  std::vector<Segment> global_, shared_, local_;
  size_t own_shared_ = shared_.size();  // the segments of the cluster follow
};

}  // namespace gpumem::trace
