#pragma once

#include <cstdlib>
#include <memory>

#include "core/memory.hpp"

namespace gpumem {

// An arena in this process: its addresses are pointers.
class HostMemory final : public Memory {
 public:
  explicit HostMemory(uint64_t limit) : limit_(limit) {}

  uint64_t capacity() override { return limit_; }
  Address reserve(uint64_t bytes) override;
  void fill(Region region, const Pattern& pattern) override;
  void copy(Address to, Region from) override;
  void write(Address to, std::string_view bytes) override;
  std::string read(Region from) override;
  std::optional<uint64_t> first_difference(Region actual, const Pattern& expected) override;
  std::optional<uint64_t> first_difference(Region actual, Region expected) override;
  std::optional<uint64_t> first_difference(Region actual, Region expected, Tolerance tolerance) override;
  double sum_of_squares(Region array, DType type) override;

 private:
  uint64_t limit_;
  uint64_t size_ = 0;
  std::unique_ptr<void, void (*)(void*)> arena_{nullptr, std::free};
};

}  // namespace gpumem
