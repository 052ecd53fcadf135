#include "harness/util/simd.h"

#include "harness/util/text.h"

#include <pthread.h>

static SimdLevel level;

static void choose_level(void) {
#ifdef __x86_64__
    const char *cap = getenv("MPIMETER_SIMD");
    if (text_equals(cap, "portable") || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi2"))
        return;
    bool wide = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                __builtin_cpu_supports("avx512vl");
    level = wide && !text_equals(cap, "avx2") ? SIMD_AVX512 : SIMD_AVX2;
#endif
}

SimdLevel simd_get_level(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_level);
    return level;
}
