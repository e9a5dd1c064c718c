#pragma once

#include <memory>
#include <span>

#include "executor/memory.hpp"

namespace gpumem {

// An arena in this process: its addresses are pointers.
class HostMemory : public Memory {
 public:
  explicit HostMemory(uint64_t limit) : limit_(limit) {}

  uint64_t capacity() override { return limit_; }
  uint64_t pinned_capacity() override { return limit_; }
  Address reserve(uint64_t bytes) override { return main_.reserve(bytes); }
  Address reserve_pinned(uint64_t bytes) override { return pinned_.reserve(bytes); }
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

 protected:
  // Called before a region's bytes are read or partly written.
  virtual void prepare(Region /*region*/) {}

  // These take a pattern from its word `first` on.
  static void generate(const Pattern& pattern, uint64_t first, std::span<uint64_t> words);
  static std::optional<uint64_t> first_difference_from(Region actual, const Pattern& expected,
                                                       uint64_t first_word);

 private:
  struct Arena {
    uint64_t size = 0;
    std::shared_ptr<void> mapping;

    Address reserve(uint64_t bytes);
  };

  uint64_t limit_;
  Arena main_, pinned_;
};

}  // namespace gpumem
