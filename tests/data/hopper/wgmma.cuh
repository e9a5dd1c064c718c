// Wrappers of wgmma. Each form is a struct, because the instruction's operand list depends on its shape.
#pragma once

#include "ptx.cuh"

__device__ inline void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ inline void wgmma_commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

template <int Pending>
__device__ void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

// The compiler does not know that wgmma is asynchronous, so this keeps it from moving a register's uses.
__device__ inline void pin(float& value) { asm volatile("" : "+f"(value)::"memory"); }
__device__ inline void pin(uint32_t& value) { asm volatile("" : "+r"(value)::"memory"); }

template <class T, int Count>
__device__ void pin(T (&values)[Count]) {
#pragma unroll
  for (int i = 0; i < Count; ++i) pin(values[i]);
}

template <int Span>
__device__ uint64_t matrix_descriptor(uint32_t address, uint32_t leading_bytes, uint32_t stride_bytes) {
  constexpr uint64_t mode = Span == 128 ? 1 : Span == 64 ? 2 : Span == 32 ? 3 : 0;
  return (address & 0x3ffff) >> 4 | uint64_t(leading_bytes >> 4) << 16 | uint64_t(stride_bytes >> 4) << 32 |
         mode << 62;
}

// clang-format off
#define NAMES_4 "%0, %1, %2, %3"
#define NAMES_12 NAMES_4 ", %4, %5, %6, %7, %8, %9, %10, %11"
#define NAMES_16 NAMES_12 ", %12, %13, %14, %15"
#define NAMES_32 NAMES_16 ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define NAMES_64 NAMES_32 \
  ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47" \
  ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define NAMES_128 NAMES_64 \
  ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79" \
  ", %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95" \
  ", %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111" \
  ", %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"

#define FOUR(c, i) c(d[i]), c(d[i + 1]), c(d[i + 2]), c(d[i + 3])
#define BIND_4(c, i) FOUR(c, i)
#define BIND_12(c, i) FOUR(c, i), FOUR(c, i + 4), FOUR(c, i + 8)
#define BIND_16(c, i) BIND_12(c, i), FOUR(c, i + 12)
#define BIND_32(c, i) BIND_16(c, i), BIND_16(c, i + 16)
#define BIND_64(c, i) BIND_32(c, i), BIND_32(c, i + 32)
#define BIND_128(c, i) BIND_64(c, i), BIND_64(c, i + 64)

// These number the operands that follow the accumulators.
#define REST_4 4, 5, 6, 7, 8, 9, 10, 11, 12, 13
#define REST_12 12, 13, 14, 15, 16, 17, 18, 19, 20, 21
#define REST_16 16, 17, 18, 19, 20, 21, 22, 23, 24, 25
#define REST_32 32, 33, 34, 35, 36, 37, 38, 39, 40, 41
#define REST_64 64, 65, 66, 67, 68, 69, 70, 71, 72, 73
#define REST_128 128, 129, 130, 131, 132, 133, 134, 135, 136, 137

// Only floats can be negated, and only 16-bit ones can be transposed.
#define HALF_TAIL(signs, transposes) signs transposes
#define FLOAT_TAIL(signs, transposes) signs
#define INTEGER_TAIL(signs, transposes)

#define WGMMA_NUMBERED(op, c, count, TAIL, ib, ikeep, isa, isb, itb, ita, i0, i1, i2, i3)                 \
  template <int SignA = 1, int SignB = 1, int TransposeA = 0, int TransposeB = 0>                         \
  static __device__ void run(Register (&d)[count], uint64_t a, uint64_t b, int keep) {                    \
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %" #ikeep ", 0;\n"                                       \
                 "wgmma.mma_async.sync.aligned." op " {" NAMES_##count "}, %" #i0 ", %" #ib ", p"         \
                 TAIL(", %" #isa ", %" #isb, ", %" #ita ", %" #itb) "; }"                                 \
                 : BIND_##count(c, 0)                                                                     \
                 : "l"(b), "r"(keep), "n"(SignA), "n"(SignB), "n"(TransposeB), "n"(TransposeA), "l"(a));  \
  }                                                                                                       \
  template <int SignA = 1, int SignB = 1, int TransposeA = 0, int TransposeB = 0>                         \
  static __device__ void run(Register (&d)[count], const uint32_t (&a)[4], uint64_t b, int keep) {        \
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %" #ikeep ", 0;\n"                                       \
                 "wgmma.mma_async.sync.aligned." op " {" NAMES_##count "}, "                              \
                 "{%" #i0 ", %" #i1 ", %" #i2 ", %" #i3 "}, %" #ib ", p"                                  \
                 TAIL(", %" #isa ", %" #isb, ", %" #itb) "; }"                                            \
                 : BIND_##count(c, 0)                                                                     \
                 : "l"(b), "r"(keep), "n"(SignA), "n"(SignB), "n"(TransposeB), "n"(TransposeA),           \
                   "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]));                                           \
  }
#define WGMMA_EXPANDED(...) WGMMA_NUMBERED(__VA_ARGS__)

#define WGMMA_FORM(Name, TypeA, TypeB, TypeC, n, rest, TypeRegister, c, count, TAIL) \
  struct Name {                                                                      \
    using A = TypeA;                                                                 \
    using B = TypeB;                                                                 \
    using C = TypeC;                                                                 \
    using Register = TypeRegister;                                                   \
    static constexpr int kN = n, kRegisters = count;                                 \
    WGMMA_EXPANDED("m64n" #n rest, c, count, TAIL, REST_##count)                     \
  }

WGMMA_FORM(F16N8, half, half, float, 8, "k16.f32.f16.f16", float, "+f", 4, HALF_TAIL);
WGMMA_FORM(F16N24, half, half, float, 24, "k16.f32.f16.f16", float, "+f", 12, HALF_TAIL);
WGMMA_FORM(F16N64, half, half, float, 64, "k16.f32.f16.f16", float, "+f", 32, HALF_TAIL);
WGMMA_FORM(F16N128, half, half, float, 128, "k16.f32.f16.f16", float, "+f", 64, HALF_TAIL);
WGMMA_FORM(F16N256, half, half, float, 256, "k16.f32.f16.f16", float, "+f", 128, HALF_TAIL);
WGMMA_FORM(F16ToF16, half, half, half, 64, "k16.f16.f16.f16", uint32_t, "+r", 16, HALF_TAIL);
WGMMA_FORM(Bf16, bf16, bf16, float, 64, "k16.f32.bf16.bf16", float, "+f", 32, HALF_TAIL);
WGMMA_FORM(Tf32, float, float, float, 32, "k8.f32.tf32.tf32", float, "+f", 16, FLOAT_TAIL);
WGMMA_FORM(E4m3, e4m3, e4m3, float, 64, "k32.f32.e4m3.e4m3", float, "+f", 32, FLOAT_TAIL);
WGMMA_FORM(E5m2E4m3, e5m2, e4m3, float, 32, "k32.f32.e5m2.e4m3", float, "+f", 16, FLOAT_TAIL);
WGMMA_FORM(E4m3E5m2ToF16, e4m3, e5m2, half, 64, "k32.f16.e4m3.e5m2", uint32_t, "+r", 16, FLOAT_TAIL);
WGMMA_FORM(S8, int8_t, int8_t, int, 64, "k32.s32.s8.s8", uint32_t, "+r", 32, INTEGER_TAIL);
WGMMA_FORM(S8Saturating, int8_t, int8_t, int, 32, "k32.satfinite.s32.s8.s8", uint32_t, "+r", 16, INTEGER_TAIL);
WGMMA_FORM(U8, uint8_t, uint8_t, int, 32, "k32.s32.u8.u8", uint32_t, "+r", 16, INTEGER_TAIL);
WGMMA_FORM(U8S8, uint8_t, int8_t, int, 32, "k32.s32.u8.s8", uint32_t, "+r", 16, INTEGER_TAIL);
// clang-format on
