#pragma once

// For a function whose loops are worth compiling for AVX2 and AVX-512 as well.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define GPUMEM_VECTOR_LOOPS [[gnu::target_clones("avx512f", "avx2", "default")]]
#else
#define GPUMEM_VECTOR_LOOPS
#endif
