#include "gpu/device_memory.hpp"

#include <algorithm>

#include "util/error.hpp"
#include "embedded/kernels.hpp"
#include "util/units.hpp"

namespace gpumem::gpu {
namespace {

constexpr uint64_t kThreads = 256;
constexpr uint64_t kHeadroom = 128 * kMiB;  // for modules, graphs and local memory

}  // namespace

DeviceMemory::DeviceMemory(Stream& stream, const Device& device)
    : stream_(stream), most_blocks_(32 * static_cast<uint64_t>(device.multiprocessors)) {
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

void DeviceMemory::launch(const char* kernel, Region over, std::vector<Argument> args) {
  const uint64_t blocks = std::clamp<uint64_t>(divide_up(over.words(), kThreads), 1, most_blocks_);
  stream_.enqueue(Launch{embedded_module("verify"), kernel, {blocks}, {kThreads}, std::move(args)}, {});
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

void DeviceMemory::copy(Address to, Region from) {
  CU_CALL(cuMemcpyDtoDAsync, to, from.address, from.bytes, stream_.handle());
}

void DeviceMemory::write(Address to, std::string_view bytes) {
  CU_CALL(cuMemcpyHtoDAsync, to, bytes.data(), bytes.size(), stream_.handle());
  stream_.wait();
}

std::string DeviceMemory::read(Region from) {
  std::string bytes(from.bytes, '\0');
  CU_CALL(cuMemcpyDtoHAsync, bytes.data(), from.address, from.bytes, stream_.handle());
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
