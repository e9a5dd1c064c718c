#pragma once

// One value for each lane of a warp, and functions of such values.

#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "experiment/elements.hpp"

// For a function whose loops over lanes are worth compiling for AVX2 as well.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define GPUMEM_LANE_LOOPS [[gnu::target_clones("avx2", "default")]]
#else
#define GPUMEM_LANE_LOOPS
#endif

namespace gpumem::trace {

constexpr int kLanes = 32;

using Mask = uint32_t;  // bit i: lane i
constexpr Mask kAllLanes = ~0U;

template <class T>
using PerLane = std::array<T, kLanes>;

constexpr Mask bit(int lane) { return 1U << lane; }
constexpr int first_lane(Mask lanes) { return std::countr_zero(lanes); }

// for (const int lane : LanesOf{mask})
struct LanesOf {
  Mask rest;

  LanesOf begin() const { return *this; }
  static LanesOf end() { return {0}; }
  int operator*() const { return first_lane(rest); }
  void operator++() { rest &= rest - 1; }
  bool operator==(const LanesOf&) const = default;
};

// Two planes, so that 32-bit arithmetic touches half the memory. Bits beyond a value's width mean nothing.
// A predicate is all ones or zero.
struct alignas(64) Register {
  PerLane<uint32_t> low, high;

  template <class T>
  T get(int lane) const {
    if constexpr (sizeof(T) == 8) return same_bits<T>(uint64_t{high[lane]} << 32 | low[lane]);
    if constexpr (sizeof(T) == 4) return same_bits<T>(low[lane]);
    if constexpr (sizeof(T) < 4) return static_cast<T>(low[lane]);
  }

  template <class T>
  void set(int lane, T value) {
    if constexpr (sizeof(T) == 8) {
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
  void assign(const Register& from, Mask lanes, bool wide);
};

// Computes every lane, active or not, so it must be defined for any input.
struct LaneFunction {
  using Sources = std::array<const Register*, 4>;
  void (*run)(Register& result, const Sources& sources) = nullptr;
  bool wide = false;  // its result has 64 bits
};

namespace detail {

template <class Function, class... Args>
struct LaneLoop {
  template <size_t... kIndex>
  [[gnu::always_inline]] static void loop(Register& __restrict result, LaneFunction::Sources sources,
                                          std::index_sequence<kIndex...> /*unused*/) {
    for (int lane = 0; lane < kLanes; ++lane) {
      result.set(lane, Function{}(sources[kIndex]->template get<Args>(lane)...));
    }
  }

  static void portable(Register& __restrict result, const LaneFunction::Sources& sources) {
    loop(result, sources, std::index_sequence_for<Args...>{});
  }

#ifdef __x86_64__
  // Baseline x86-64 has no fused multiply-add and no shift by lane.
  [[gnu::target("avx2,fma")]] static void avx2(Register& __restrict result,
                                               const LaneFunction::Sources& sources) {
    loop(result, sources, std::index_sequence_for<Args...>{});
  }

  static auto best() {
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
  return {detail::LaneLoop<Function, Args...>::best(), sizeof(std::invoke_result_t<Function, Args...>) == 8};
}

}  // namespace gpumem::trace
