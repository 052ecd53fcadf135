#include "apps/dedup/panel.h"

#include <string.h>

#define VECTOR_BYTES 16
#define NAMED(type, name) static type name##_portable
#include "apps/dedup/panel_loops.inc"

#ifdef __x86_64__
#define VECTOR_BYTES 32
#define NAMED(type, name) __attribute__((target("avx2,fma"))) static type name##_avx2
#include "apps/dedup/panel_loops.inc"

#define VECTOR_BYTES 64
#define NAMED(type, name) __attribute__((target("avx512f,avx512dq,avx512vl"))) static type name##_avx512
#include "apps/dedup/panel_loops.inc"
#endif

PanelLoops panel_select_loops(SimdLevel level) {
    switch (level) {
#ifdef __x86_64__
    case SIMD_AVX512:
        return (PanelLoops){screen_documents_avx512, multiply_row_avx512};
    case SIMD_AVX2:
        return (PanelLoops){screen_documents_avx2, multiply_row_avx2};
#endif
    default:
        return (PanelLoops){screen_documents_portable, multiply_row_portable};
    }
}
