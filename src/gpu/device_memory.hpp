#pragma once

#include "executor/memory.hpp"
#include "gpu/stream.hpp"

namespace gpumem::gpu {

// The arenas of a card. They live as long as the stream's context.
class DeviceMemory final : public Memory {
 public:
  DeviceMemory(Stream& stream, const Device& device);

  uint64_t capacity() override;
  Address reserve(uint64_t bytes) override;
  uint64_t pinned_capacity() override;
  Address reserve_pinned(uint64_t bytes) override;
  void fill(Region region, const Pattern& pattern) override;
  void copy(Address to, Region from) override;
  void write(Address to, std::string_view bytes) override;
  std::string read(Region from) override;
  std::optional<uint64_t> first_difference(Region actual, const Pattern& expected) override;
  std::optional<uint64_t> first_difference(Region actual, Region expected) override;
  std::optional<uint64_t> first_difference(Region actual, Region expected,
                                           const Tolerance& tolerance) override;
  Histogram magnitudes(Region array, DType type) override;
  Digest digest(Region array, DType type, double scale) override;

 private:
  void launch(const char* kernel, Region over, std::vector<Argument> args);
  template <class T>
  void reduce(const char* kernel, uint8_t start, Region over, std::vector<Argument> args,
              std::span<T> answer);
  std::optional<uint64_t> find(const char* kernel, Region over, std::vector<Argument> args);

  Stream& stream_;
  Device device_;
  CUdeviceptr answer_ = 0;  // what a reduction leaves: at most a histogram
  CUdeviceptr arena_ = 0;
  uint64_t size_ = 0;
  void* pinned_ = nullptr;
  uint64_t pinned_size_ = 0;
};

}  // namespace gpumem::gpu
