/* Which vector instructions to use. The environment variable MPIMETER_SIMD=portable|avx2|avx512 caps it. */
#pragma once

typedef enum {
    SIMD_PORTABLE,
    SIMD_AVX2,   /* with FMA, BMI1, BMI2 and POPCNT */
    SIMD_AVX512, /* F, BW, DQ and VL; test for anything beyond them separately */
} SimdLevel;

/* Worked out once; any thread may ask. */
SimdLevel simd_get_level(void);
