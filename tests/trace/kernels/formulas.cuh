#pragma once

// Compiled for both sides: the tracer runs what nvcc made of these, and the host's result is the reference.

#include <cmath>

#include "experiment/elements.hpp"

namespace formulas {

constexpr int kCount = 24;

template <class T>
GPUMEM_ANYWHERE void of_integers(T* out, T a, T b) {
  // NOLINTBEGIN(bugprone-signed-char-misuse): an int8_t is a number here, and keeps its sign
  const auto x = static_cast<uint64_t>(a);
  const auto y = static_cast<uint64_t>(b);
  // NOLINTEND(bugprone-signed-char-misuse)
  const T divisor = (b & 0x3F) + 1;
  const int shift = static_cast<int>(y % (8 * sizeof(T)));
  const auto put = [&](auto value) { *out++ = static_cast<T>(value); };
  put(x + y);
  put(x - y);
  put(x * y + 3);
  put(a / divisor);
  put(a % divisor);
  put(a / 7);
  put(a % 10);
  put(x << shift);
  put(a >> shift);
  put(x << shift | x >> (63 - shift) >> 1);
  put((a & b) ^ (~a | 5));
  put(a < b ? a : b);
  put(a >= b ? 1 : a == 0 ? 2 : 3);
  put(a > 3 && b <= 9);
  put(static_cast<int8_t>(a) * static_cast<uint16_t>(b));
  put(static_cast<uint64_t>(static_cast<__uint128_t>(x) * y >> 64));
  put(static_cast<uint64_t>(((static_cast<__uint128_t>(x) << 64 | y) + ~x) >> 64));
  put(static_cast<uint64_t>(((static_cast<__uint128_t>(x) << 64 | y) - x) >> 64));
  put(gpumem::same_bits<uint32_t>(static_cast<float>(a)));
  put(gpumem::same_bits<uint64_t>(static_cast<double>(a)) >> 20);
  put(x >> 4 & 0x1F);
}

template <class T>
GPUMEM_ANYWHERE void of_floats(T* out, T a, T b) {
  const auto put = [&](auto value) { *out++ = static_cast<T>(value); };
  put(a * b + a);
  put(a / b);
  put(std::sqrt(std::fabs(a)));
  put(std::exp(a));
  put(std::log(std::fabs(b)));
  put(std::sin(a));
  put(std::cos(a * 1048576));  // takes the slow path of the range reduction
  put(std::tanh(a));
  put(std::pow(std::fabs(a), b));
  put(std::atan2(a, b));
  put(std::erf(a));
  put(std::fmod(a, b));
  put(std::floor(a) + std::ceil(b) + std::trunc(a) + std::rint(b) + std::round(a));
  put(std::fmin(a, b) - std::fmax(a, -b));
  put(std::copysign(a, b));
  put(static_cast<int>(a * 64));
  put(static_cast<uint64_t>(std::fabs(b) * 1024));
  put(static_cast<float>(a) + static_cast<double>(b));
  put(a < b ? a : 2);
  put(std::cbrt(a));
  put(std::hypot(a, b));
  put(std::log1p(std::fabs(a)));
}

}  // namespace formulas
