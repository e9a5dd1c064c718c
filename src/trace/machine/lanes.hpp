#pragma once

// One value for each lane of a warp, and functions of such values.

#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "experiment/elements.hpp"
#include "util/vector_loops.hpp"

namespace gpumem::trace {

constexpr int kLanes = 32;

using Mask = uint32_t;  // bit i: lane i
constexpr Mask kAllLanes = ~0U;

template <class T>
using PerLane = std::array<T, kLanes>;

constexpr Mask bit(int lane) { return 1U << lane; }
constexpr int first_lane(Mask lanes) { return std::countr_zero(lanes); }

// A table in place of bit() lets a loop vectorise on any processor.
inline constexpr PerLane<Mask> kLaneBits = [] {
  PerLane<Mask> bits{};
  for (int lane = 0; lane < kLanes; ++lane) bits[lane] = bit(lane);
  return bits;
}();

// for (const int lane : LanesOf{mask})
struct LanesOf {
  Mask rest;

  LanesOf begin() const { return *this; }
  static LanesOf end() { return {0}; }
  int operator*() const { return first_lane(rest); }
  void operator++() { rest &= rest - 1; }
  bool operator==(const LanesOf&) const = default;
};

// A 64-bit value as a register holds it. A loop on these needs no shuffles to join and part the two planes.
struct Halves {
  uint32_t low, high;
};

// Two planes, so that 32-bit arithmetic touches half the memory. Bits beyond a value's width mean nothing.
// A predicate is all ones or zero.
struct alignas(64) Register {
  PerLane<uint32_t> low, high;

  template <class T>
  T get(int lane) const {
    if constexpr (std::is_same_v<T, Halves>) {
      return {low[lane], high[lane]};
    } else if constexpr (sizeof(T) == 8) {
      return same_bits<T>(uint64_t{high[lane]} << 32 | low[lane]);
    } else if constexpr (sizeof(T) == 4) {
      return same_bits<T>(low[lane]);
    } else {
      return static_cast<T>(low[lane]);
    }
  }

  template <class T>
  void set(int lane, T value) {
    if constexpr (std::is_same_v<T, Halves>) {
      low[lane] = value.low;
      high[lane] = value.high;
    } else if constexpr (sizeof(T) == 8) {
      low[lane] = static_cast<uint32_t>(same_bits<uint64_t>(value));
      high[lane] = static_cast<uint32_t>(same_bits<uint64_t>(value) >> 32);
    } else if constexpr (std::is_same_v<T, bool>) {
      low[lane] = value ? ~0U : 0;
    } else {
      low[lane] = same_bits<uint32_t>(+value);
    }
  }

  void fill(uint64_t value);
  Mask true_lanes() const;
  Mask lanes_equal_to(uint32_t value) const;
  void assign(const Register& from, Mask lanes, bool wide);
};

using Reg = uint32_t;  // an index into a warp's registers
constexpr Reg kNoReg = ~0U;

struct Operands {
  Reg result = kNoReg;
  std::array<Reg, 4> sources{};
};

// Computes every lane, so it must be defined for any input, and keeps the results of the active ones.
using LaneFunction = void (*)(Register* registers, const Operands& operands, Mask active);

namespace detail {

template <class Function, class... Args>
struct LaneLoop {
  template <size_t... kIndex>
  [[gnu::always_inline]] static void loop(Register* registers, const Operands& operands, Mask active,
                                          std::index_sequence<kIndex...> /*unused*/) {
    constexpr bool kIsWide = sizeof(std::invoke_result_t<Function, Args...>) == 8;
    const std::array<const Register*, sizeof...(Args)> sources{registers + operands.sources[kIndex]...};
    Register all;
    for (int lane = 0; lane < kLanes; ++lane)
      all.set(lane, Function{}(sources[kIndex]->template get<Args>(lane)...));
    Register& result = registers[operands.result];
    if (active != kAllLanes) return result.assign(all, active, kIsWide);
    result.low = all.low;
    if constexpr (kIsWide) result.high = all.high;
  }

  static void portable(Register* registers, const Operands& operands, Mask active) {
    loop(registers, operands, active, std::index_sequence_for<Args...>{});
  }

#ifdef __x86_64__
  // Baseline x86-64 has no fused multiply-add and no shift by lane.
  [[gnu::target("avx2,fma")]] static void avx2(Register* registers, const Operands& operands, Mask active) {
    loop(registers, operands, active, std::index_sequence_for<Args...>{});
  }

  [[gnu::target("avx512f")]] static void avx512(Register* registers, const Operands& operands, Mask active) {
    loop(registers, operands, active, std::index_sequence_for<Args...>{});
  }

  static auto best() {
    if (__builtin_cpu_supports("avx512f")) return avx512;
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? avx2 : portable;
  }
#else
  static auto best() { return portable; }
#endif
};

}  // namespace detail

// Applies a function without captures to each lane, reading its sources as `Args`.
template <class... Args, class Function>
LaneFunction lanewise(Function /*function*/) {
  return detail::LaneLoop<Function, Args...>::best();
}

// Whether each lane points `bytes` beyond the one before it.
bool are_consecutive(const PerLane<std::byte*>& pointers, uint64_t bytes);

// The sum of two 64-bit operands, which nearly every address is.
LaneFunction wide_sum();

}  // namespace gpumem::trace
