#pragma once

// Brings operands of every type into the few that arithmetic is done in, and results back.
//
// Integers are worked on in 32 or 64 bits. f16 and bf16 are worked on as f64, where a fused multiply-add
// of them needs no rounding that the result could show.

#include <cfenv>

#include "trace/ops/opcodes.hpp"

namespace gpumem::trace {

// Each calls `make` with a zero of the type that `type` is worked on in.
template <class Make>
LaneFunction by_width(Type type, Make make) {
  return type.bytes() == 8 ? make(uint64_t{}) : make(uint32_t{});
}

template <class Make>
LaneFunction by_width_and_sign(Type type, Make make) {
  if (!is_signed(type.element)) return by_width(type, make);
  return type.bytes() == 8 ? make(int64_t{}) : make(int32_t{});
}

template <class Make>
LaneFunction by_precision(Type type, Make make) {
  return type.element == DType::f32 ? make(float{}) : make(double{});
}

// For the functions above: applies `function` to `kSources` values of the chosen type.
template <size_t kSources, class Function>
auto of_same_type(Function function) {
  return [function]<class T>(T /*zero*/) {
    if constexpr (kSources == 1) return lanewise<T>(function);
    if constexpr (kSources == 2) return lanewise<T, T>(function);
    if constexpr (kSources == 3) return lanewise<T, T, T>(function);
  };
}

// Extends the integer in `value` to 32 bits, or to 64 if `wide`. `result` is used only if that needs a step.
Reg extend(Decoder& d, Reg result, Reg value, DType type, bool wide);

// The `part`th integer of operand `i`, in at least 32 bits.
Reg integer_source(Decoder& d, size_t i, Type type, uint32_t part = 0);

// What the modifiers of an instruction say about its floats.
struct FloatMode {
  int rounding = FE_TONEAREST;
  bool flush = false;     // .ftz
  bool saturate = false;  // .sat
  bool relu = false;
  bool finite = false;  // .satfinite
};

FloatMode take_float_mode(Decoder& d);

// The `part`th float of `value`, as f32 if it is one and as f64 otherwise.
Reg read_float(Decoder& d, Reg value, Type type, uint32_t part, FloatMode mode);

// Computes with the mode's rounding what read_float() would give for `type`, and leaves it in `result` as a
// `type`.
Reg compute_float(Decoder& d, Reg result, Type type, FloatMode mode, LaneFunction function,
                  std::initializer_list<Reg> sources);

// Calls `compute_part(result, part)` for each part of `type`, and packs what it leaves in `result`.
void for_each_part(Decoder& d, Reg result, Type type, const std::function<void(Reg, uint32_t)>& compute_part);

// Rounds to f16 or bf16.
uint32_t narrow_float(double value, DType type, int rounding);

}  // namespace gpumem::trace
