/* Compiles a loop once for each SIMD level, and dispatches at run time. */
#pragma once

#include "harness/util/simd.h"

/* Marks the function NAME_loop, which returns nothing. */
#define LOOP static inline __attribute__((always_inline))

/* Defines NAME, which runs NAME_loop with the widest vectors allowed. Both lists are in parentheses. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#ifdef __x86_64__
#define AT_EVERY_WIDTH(name, parameters, arguments)                                                          \
    __attribute__((target("avx512f,avx512dq,avx512vl,avx512bw"))) static void name##_avx512 parameters {     \
        name##_loop arguments;                                                                               \
    }                                                                                                        \
    __attribute__((target("avx2"))) static void name##_avx2 parameters {                                     \
        name##_loop arguments;                                                                               \
    }                                                                                                        \
    static void name parameters {                                                                            \
        SimdLevel level = simd_get_level();                                                                  \
        if (level >= SIMD_AVX512)                                                                            \
            name##_avx512 arguments;                                                                         \
        else if (level >= SIMD_AVX2)                                                                         \
            name##_avx2 arguments;                                                                           \
        else                                                                                                 \
            name##_loop arguments;                                                                           \
    }
#else
#define AT_EVERY_WIDTH(name, parameters, arguments)                                                          \
    static void name parameters {                                                                            \
        name##_loop arguments;                                                                               \
    }
#endif
/* NOLINTEND(bugprone-macro-parentheses) */
