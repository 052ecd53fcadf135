#include "apps/dataframe/core/cells_x86.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX512 __attribute__((target("avx512bw,avx512dq,avx512vl,bmi2,popcnt")))

enum { LANES = 8 };

AVX512 size_t cells_divide_avx512(double *out, const double *dividends, const double *divisors, size_t count,
                                  double fill) {
    size_t vector_count = (uintptr_t)out % sizeof(__m512d) ? 0 : count / LANES * LANES;
    const __m512d filling = _mm512_set1_pd(fill);
    for (size_t i = 0; i < vector_count; i += LANES) {
        __m512d x = _mm512_loadu_pd(dividends + i), y = _mm512_loadu_pd(divisors + i);
        __mmask8 no_x = _mm512_cmpunord_pd_mask(x, x), no_y = _mm512_cmpunord_pd_mask(y, y);
        _mm512_stream_pd(out + i, _mm512_div_pd(_mm512_mask_mov_pd(x, _kandn_mask8(no_y, no_x), filling),
                                                _mm512_mask_mov_pd(y, no_y, filling)));
    }
    return vector_count;
}

void cells_fence_stores(void) {
    _mm_sfence();
}

AVX512 size_t cells_pack_mask_avx512(uint64_t *bits, const bool *mask, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i += 64, bits++) {
        __m512i bytes =
            _mm512_maskz_loadu_epi8(count - i < 64 ? (1ull << (count - i)) - 1 : UINT64_MAX, mask + i);
        *bits = _mm512_test_epi8_mask(bytes, bytes);
        kept += (size_t)__builtin_popcountll(*bits);
    }
    return kept;
}

/* Masked stores are slow, so whole vectors are written for as long as they fit. */
AVX512 void cells_filter_avx512(int64_t *out, size_t kept, const int64_t *cells, const uint64_t *bits) {
    const int64_t *end = out + kept;
    size_t i = 0;
    for (; end - out >= LANES; i += LANES) {
        __mmask8 chosen = ((const uint8_t *)bits)[i / LANES];
        __m512i eight = _mm512_loadu_si512(cells + i);
        _mm512_storeu_si512(out, _mm512_mask_compress_epi64(eight, chosen, eight));
        out += __builtin_popcount(chosen);
    }
    for (; out < end; i++) {
        *out = cells[i];
        out += bits[i / 64] >> i % 64 & 1;
    }
}
#endif
