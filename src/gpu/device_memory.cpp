#include "gpu/device_memory.hpp"

#include <unistd.h>

#include <algorithm>

#include "util/error.hpp"
#include "util/units.hpp"

namespace gpumem::gpu {
namespace {

constexpr uint64_t kHeadroom = 128 * kMiB;  // for modules, graphs and local memory

}  // namespace

DeviceMemory::DeviceMemory(Stream& stream, const Device& device) : stream_(stream), device_(device) {
  CU_CALL(cuMemAlloc, &answer_, kBins * sizeof(uint64_t));
}

uint64_t DeviceMemory::capacity() {
  size_t free = 0;
  size_t total = 0;
  CU_CALL(cuMemGetInfo, &free, &total);
  return std::max(size_, std::max(size_ + free, kHeadroom) - kHeadroom);
}

Address DeviceMemory::reserve(uint64_t bytes) {
  if (bytes > size_) {
    stream_.wait();
    if (size_ > 0) CU_CALL(cuMemFree, arena_);
    size_ = 0;
    const CUresult result = CU_FUNCTION(cuMemAlloc)(&arena_, bytes + kArenaAlignment);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
      throw Unsupported("needs " + describe_bytes(bytes) + " of memory, which the card could not give");
    }
    check(result, "cuMemAlloc");
    size_ = bytes;
  }
  return round_up(arena_, kArenaAlignment);
}

// Locked pages cannot be swapped out, so half of the host's memory is left to the rest of it.
uint64_t DeviceMemory::pinned_capacity() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2; }

Address DeviceMemory::reserve_pinned(uint64_t bytes) {
  if (bytes > pinned_size_) {
    stream_.wait();
    if (pinned_size_ > 0) CU_CALL(cuMemFreeHost, pinned_);
    pinned_size_ = 0;
    if (const CUresult result =
            CU_FUNCTION(cuMemHostAlloc)(&pinned_, bytes + kArenaAlignment, CU_MEMHOSTALLOC_DEVICEMAP);
        result != CUDA_SUCCESS)
      throw Unsupported("needs " + describe_bytes(bytes) + " of pinned memory: " + describe(result));
    pinned_size_ = bytes;
  }
  return round_up(reinterpret_cast<Address>(pinned_), kArenaAlignment);
}

void DeviceMemory::launch(const char* kernel, Region over, std::vector<Argument> args) {
  stream_.enqueue(helper_launch(kernel, over, std::move(args), device_), {});
}

// Runs a kernel whose first argument points to an answer with `start` in every byte, and fetches that answer.
template <class T>
void DeviceMemory::reduce(const char* kernel, uint8_t start, Region over, std::vector<Argument> args,
                          std::span<T> answer) {
  CU_CALL(cuMemsetD8Async, answer_, start, answer.size_bytes(), stream_.handle());
  args.insert(args.begin(), answer_);
  launch(kernel, over, std::move(args));
  read({answer_, answer.size_bytes()}).copy(reinterpret_cast<char*>(answer.data()), answer.size_bytes());
}

std::optional<uint64_t> DeviceMemory::find(const char* kernel, Region over, std::vector<Argument> args) {
  uint64_t offset = 0;
  reduce(kernel, 0xFF, over, std::move(args), std::span(&offset, 1));
  return offset == kNowhere ? std::nullopt : std::optional(offset);
}

void DeviceMemory::fill(Region region, const Pattern& pattern) { launch("fill", region, {region, pattern}); }

void DeviceMemory::copy(Address to, Region from) { stream_.copy(to, from); }

void DeviceMemory::write(Address to, std::string_view bytes) {
  stream_.copy(to, {reinterpret_cast<Address>(bytes.data()), bytes.size()});
  stream_.wait();
}

std::string DeviceMemory::read(Region from) {
  std::string bytes(from.bytes, '\0');
  stream_.copy(reinterpret_cast<Address>(bytes.data()), from);
  stream_.wait();
  return bytes;
}

std::optional<uint64_t> DeviceMemory::first_difference(Region actual, const Pattern& expected) {
  return find("compare_with_pattern", actual, {actual, expected});
}

std::optional<uint64_t> DeviceMemory::first_difference(Region actual, Region expected) {
  return find("compare_exactly", actual, {actual, expected});
}

std::optional<uint64_t> DeviceMemory::first_difference(Region actual, Region expected,
                                                       const Tolerance& tolerance) {
  return find("compare_within", actual, {actual, expected, tolerance});
}

Histogram DeviceMemory::magnitudes(Region array, DType type) {
  Histogram bins(kBins);
  reduce("count_magnitudes", 0, array, {array, type}, std::span(bins));
  return bins;
}

Digest DeviceMemory::digest(Region array, DType type, double scale) {
  Digest digest;
  reduce("take_digest", 0, array, {array, type, scale}, std::span(&digest, 1));
  return digest;
}

}  // namespace gpumem::gpu
