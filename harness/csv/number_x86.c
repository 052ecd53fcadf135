/* Each 64-bit lane holds one field: in one word if all eight fit, and otherwise in three. A field ends where
 * its last word does. */
#include "harness/csv/number_x86.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <math.h>

#define AVX512 __attribute__((target("avx512bw,avx512dq,avx512vl,bmi,bmi2")))
#define INLINE AVX512 static inline __attribute__((always_inline))
#define EACH_WORD(w, count)                                                                                  \
    _Pragma("GCC unroll 3") for (int w = 0; w < (count); w++) /* NOLINT(*-parentheses) */

enum { LANES = 8, MAX_WORDS = 3, WINDOW = 32, MAX_EXACT_DECIMALS = 22, MARK_WEIGHT = 64 };

typedef struct {
    __m512i words[MAX_WORDS];
    __m512i decimal_count; /* digits after the mark */
    __mmask8 negative, rejected;
} Digits;

INLINE __m512i broadcast_int64(int64_t value) {
    return _mm512_set1_epi64(value);
}

/* Selects the bits of word w that lie `skipped` bits or more into the lane's text. */
INLINE __m512i mask_bits_after(__m512i skipped, int w) {
    return _mm512_sllv_epi64(broadcast_int64(-1),
                             _mm512_max_epi64(skipped - broadcast_int64(64L * w), broadcast_int64(0)));
}

/* Converts each digit to its value, and zeroes the sign and the bytes before the field. */
INLINE void extract_sign(Digits *digits, int count, __m512i sizes) {
    __m512i skipped = (broadcast_int64(8L * count) - sizes) << 3, first = broadcast_int64(0);
    EACH_WORD(w, count)
    first |= _mm512_srlv_epi64(digits->words[w], skipped - broadcast_int64(64L * w));
    digits->negative = _mm512_cmpeq_epi64_mask(first & broadcast_int64(0xff), broadcast_int64('-'));
    skipped = _mm512_mask_add_epi64(skipped, digits->negative, skipped, broadcast_int64(8));
    EACH_WORD(w, count)
    digits->words[w] = (digits->words[w] ^ _mm512_set1_epi8('0')) & mask_bits_after(skipped, w);
}

/* Moves the digits before the mark up against those after it. */
INLINE void remove_decimal_mark(Digits *digits, int count, __m512i sizes, char mark) {
    __m512i weights = broadcast_int64(0), invalid_bytes = broadcast_int64(0), *words = digits->words;
    EACH_WORD(w, count) { /* A mark weighs MARK_WEIGHT, and one more for each byte after it. */
        __m512i weight =
            broadcast_int64(0x0001020304050607 + 0x0101010101010101 * (MARK_WEIGHT + 8 * (count - 1 - w)));
        __mmask64 marks = _mm512_cmpeq_epi8_mask(words[w], _mm512_set1_epi8((char)(mark ^ '0')));
        weights = _mm512_mask_adds_epu8(weights, marks, weights, weight);
        invalid_bytes = _mm512_mask_max_epu8(invalid_bytes, ~marks, invalid_bytes, words[w]);
    }
    weights = _mm512_sad_epu8(weights, broadcast_int64(0));
    __mmask8 marked = _mm512_test_epi64_mask(weights, weights);
    digits->decimal_count = _mm512_maskz_sub_epi64(marked, weights, broadcast_int64(MARK_WEIGHT));
    __m512i moving = _mm512_maskz_sub_epi64(marked, broadcast_int64(64L * count), digits->decimal_count << 3);
    EACH_WORD(back, count) {
        int w = count - 1 - back;
        __m512i staying = mask_bits_after(moving, w);
        __m512i moved =
            _mm512_slli_epi64(words[w], 8) | (w ? _mm512_srli_epi64(words[w - 1], 56) : broadcast_int64(0));
        words[w] = (words[w] & staying) | (moved & ~staying);
    }
    __m512i others = _mm512_maskz_mov_epi64(marked, broadcast_int64(1)) +
                     _mm512_maskz_mov_epi64(digits->negative, broadcast_int64(1));
    invalid_bytes = _mm512_subs_epu8(invalid_bytes, _mm512_set1_epi8(9));
    digits->rejected = _mm512_test_epi64_mask(invalid_bytes, invalid_bytes) |
                       _mm512_cmple_epi64_mask(sizes, others) |
                       _mm512_cmpgt_epi64_mask(digits->decimal_count, broadcast_int64(MAX_EXACT_DECIMALS));
}

INLINE __m512i decode_eight_digits(__m512i word) {
    __m512i fours = _mm512_madd_epi16(_mm512_maddubs_epi16(word, _mm512_set1_epi16(0x010a)),
                                      _mm512_set1_epi32(0x00010064));
    return _mm512_mul_epu32(fours, broadcast_int64(10000)) + _mm512_srli_epi64(fours, 32);
}

/* `power` is exact, but the dividend needs two doubles. The residual of an estimated quotient corrects it. A
 * lane is accepted if the lower and upper bounds of the correction round to the same double. */
INLINE __m512d divide_long_digits(Digits *digits, __m512d power) {
    __m512i top = decode_eight_digits(digits->words[0]),
            high = _mm512_mul_epu32(top, broadcast_int64(100000000)) + decode_eight_digits(digits->words[1]);
    __m512i whole =
        _mm512_mullo_epi64(high, broadcast_int64(100000000)) + decode_eight_digits(digits->words[2]);
    power *= _mm512_permutexvar_pd(digits->decimal_count >> 3, _mm512_set_pd(1, 1, 1, 1, 1, 1e16, 1e8, 1));
    __m512d rounded = _mm512_cvtepu64_pd(whole), inverse = 1 / power, estimate = rounded * inverse;
    __m512d residual =
        _mm512_fnmadd_pd(estimate, power, rounded) + _mm512_cvtepi64_pd(whole - _mm512_cvtpd_epu64(rounded));
    __m512d low = _mm512_fmadd_pd(residual, inverse * (1 - 0x1p-40), estimate);
    digits->rejected |=
        _mm512_cmpgt_epi64_mask(top, broadcast_int64(999)) |
        _mm512_cmpneq_pd_mask(low, _mm512_fmadd_pd(residual, inverse * (1 + 0x1p-40), estimate));
    return low;
}

/* Returns the mask of rejected lanes. */
INLINE unsigned parse_lanes(Digits *digits, int count, __m512i sizes, char mark, __m512d *values) {
    extract_sign(digits, count, sizes);
    remove_decimal_mark(digits, count, sizes, mark);
    __m512d power =
        _mm512_permutexvar_pd(digits->decimal_count, _mm512_set_pd(1e7, 1e6, 1e5, 1e4, 1e3, 1e2, 1e1, 1));
    if (count == 1)
        *values = _mm512_cvtepi64_pd(decode_eight_digits(digits->words[0])) / power;
    else
        *values = divide_long_digits(digits, power);
    *values = _mm512_mask_xor_pd(*values, digits->negative, *values, _mm512_set1_pd(-0.0));
    __mmask8 empty = _mm512_testn_epi64_mask(sizes, sizes);
    *values = _mm512_mask_mov_pd(*values, empty, _mm512_set1_pd(NAN));
    return (digits->rejected & ~empty) | _mm512_cmpgt_epi64_mask(sizes, broadcast_int64(8L * count));
}

/* Loads one word from each of eight addresses. Gather instructions are slower. */
INLINE __m512i load_words(const char *const *at, ptrdiff_t offset) {
    __m512i words = broadcast_int64(0);
#pragma GCC unroll 8
    for (int i = 0; i < LANES; i++)
        words = _mm512_mask_broadcastq_epi64(words, (__mmask8)(1 << i), _mm_loadu_si64(at[i] + offset));
    return words;
}

INLINE __m512i load_two_windows(const char *const *ends) {
    return _mm512_inserti64x4(_mm512_castsi256_si512(_mm256_loadu_si256((const __m256i *)(ends[0] - WINDOW))),
                              _mm256_loadu_si256((const __m256i *)(ends[1] - WINDOW)), 1);
}

INLINE void load_three_words(const char *const *ends, __m512i *words) {
    const __m512i fronts = _mm512_set_epi64(14, 10, 6, 2, 13, 9, 5, 1),
                  backs = _mm512_set_epi64(0, 0, 0, 0, 15, 11, 7, 3);
    __m512i a = load_two_windows(ends), b = load_two_windows(ends + 2), c = load_two_windows(ends + 4),
            d = load_two_windows(ends + 6);
    __m512i low = _mm512_permutex2var_epi64(a, fronts, b), high = _mm512_permutex2var_epi64(c, fronts, d);
    words[0] = _mm512_shuffle_i64x2(low, high, 0x44);
    words[1] = _mm512_shuffle_i64x2(low, high, 0xee);
    words[2] = _mm512_shuffle_i64x2(_mm512_permutex2var_epi64(a, backs, b),
                                    _mm512_permutex2var_epi64(c, backs, d), 0x44);
}

/* `starts` is that of the column, to which a row adds its own index. */
INLINE unsigned parse_eight_fields(const char *base, const uint32_t *starts, const uint32_t *rows, char mark,
                                   __m512d *values) {
    const char *bounds[LANES], *ends[LANES];
#pragma GCC unroll 8
    for (int i = 0; i < LANES; i++) {
        bounds[i] = (const char *)(starts + rows[i]);
        ends[i] = base + starts[rows[i] + 1] - 1;
    }
    __m512i both = load_words(bounds, 0),
            sizes = _mm512_srli_epi64(both, 32) - (both & broadcast_int64(UINT32_MAX)) - broadcast_int64(1);
    Digits digits;
    if (_mm512_cmpgt_epi64_mask(sizes, broadcast_int64(8))) {
        load_three_words(ends, digits.words);
        return parse_lanes(&digits, MAX_WORDS, sizes, mark, values);
    }
    digits.words[0] = load_words(ends, -8);
    return parse_lanes(&digits, 1, sizes, mark, values);
}

AVX512 size_t csv_parse_float64_avx512(const CsvCells *cells, char mark, double *output) {
    const char *base = cells->scanner->base;
    const uint32_t *starts = cells->scanner->starts.items + cells->column;
    const uint32_t *rows = cells->rows;
    size_t count = cells->count;
    if (count < LANES || base + starts[*rows] - cells->scanner->file->data < WINDOW)
        return 0;
    for (size_t done = 0; done < count; done += LANES) {
        done = done + LANES < count ? done : count - LANES; /* The last eight overlap. */
        __m512d values;
        unsigned rejected = parse_eight_fields(base, starts, rows + done, mark, &values);
        _mm512_storeu_pd(output + done, values);
        if (rejected)
            return done + (size_t)__builtin_ctz(rejected);
    }
    return count;
}
#endif
