/* The tokenizer's two passes with AVX2, and with the byte permutes of AVX-512 (Ice Lake, Zen 4 and later). */
#include "apps/lib/text/folding.h"

#ifdef __x86_64__
#include <string.h>
#include <x86intrin.h>

#define WITH_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define WITH_AVX512 __attribute__((target("avx512f,avx512bw,avx512vbmi,avx512vbmi2,bmi,bmi2,lzcnt,popcnt")))

/* Folds up to the first byte that is not ASCII. */
WITH_AVX2 static void fold_text_avx2(Tokenizer *tokenizer, Folding *folding) {
    __m256i rows[8];
    for (size_t row = 0; row < 8; row++)
        rows[row] = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)(tokenizer->ascii + 16 * row)));
    const char *text = folding->text;
    char *out = folding->out;
    size_t at = folding->at;
    for (size_t step = 32; step == 32 && at + 32 <= folding->size; at += step) {
        __m256i bytes = _mm256_loadu_si256((const void *)(text + at)), halves[2];
        __m256i bit4 = _mm256_slli_epi16(bytes, 3), bit5 = _mm256_slli_epi16(bytes, 2);
        for (size_t half = 0; half < 2; half++) {
            const __m256i *row = rows + 4 * half;
            __m256i low = _mm256_blendv_epi8(_mm256_shuffle_epi8(row[0], bytes),
                                             _mm256_shuffle_epi8(row[1], bytes), bit4);
            __m256i high = _mm256_blendv_epi8(_mm256_shuffle_epi8(row[2], bytes),
                                              _mm256_shuffle_epi8(row[3], bytes), bit4);
            halves[half] = _mm256_blendv_epi8(low, high, bit5);
        }
        __m256i folded = _mm256_blendv_epi8(halves[0], halves[1], _mm256_slli_epi16(bytes, 1));
        step = _tzcnt_u32((uint32_t)_mm256_movemask_epi8(bytes));
        uint32_t vanishing = _bzhi_u32((uint32_t)_mm256_movemask_epi8(folded), (unsigned)step);
        _mm256_storeu_si256((void *)out, folded);
        if (vanishing) {
            char copy[64] = {};
            _mm256_storeu_si256((void *)copy, folded);
            for (; vanishing; vanishing &= vanishing - 1) {
                size_t next = _tzcnt_u32(vanishing) + 1;
                memcpy(--out + next, copy + next, 32);
            }
        }
        out += step;
    }
    folding->at = at;
    folding->out = out;
}

WITH_AVX2 static uint32_t *find_edges_avx2(const char *folded, size_t size, uint32_t *edges) {
    uint64_t carry = 0;
    for (size_t at = 0; at < size; at += 64) {
        uint64_t gaps = 0;
        for (size_t half = 0; half < 64; half += 32) {
            __m256i bytes = _mm256_loadu_si256((const void *)(folded + at + half));
            gaps |= (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_setzero_si256()))
                    << half;
        }
        edges = write_token_edges(edges, find_edge_bits(~gaps, &carry), at);
    }
    return edges;
}

WITH_AVX512 static inline __m512i look_up_bytes(const uint8_t *table, __m512i low_seven_bits) {
    return _mm512_permutex2var_epi8(_mm512_loadu_si512(table), low_seven_bits,
                                    _mm512_loadu_si512(table + 64));
}

WITH_AVX512 static inline uint64_t find_bytes_at_least(__m512i bytes, uint8_t bound) {
    return _mm512_cmpge_epu8_mask(bytes, _mm512_set1_epi8((char)bound));
}

WITH_AVX512 static inline __m512i get_byte_offsets(void) {
    const long long ramp = 0x0706050403020100, eight = 0x0808080808080808;
    return _mm512_set_epi64(ramp + 7 * eight, ramp + 6 * eight, ramp + 5 * eight, ramp + 4 * eight,
                            ramp + 3 * eight, ramp + 2 * eight, ramp + eight, ramp);
}

/* The leads of the characters that are known to fold to themselves. A lead and the byte after it number a
 * two-byte character, or a run of three-byte ones. */
WITH_AVX512 static inline uint64_t find_identity_leads(const Tokenizer *tokenizer, __m512i bytes,
                                                       uint64_t pairs, uint64_t triples) {
    enum { FIRST_WHERE_SET_ELSE_SECOND = 0xe4 };
    __m512i second = _mm512_permutexvar_epi8(_mm512_add_epi8(get_byte_offsets(), _mm512_set1_epi8(1)), bytes);
    __m512i index = _mm512_ternarylogic_epi32(_mm512_srli_epi16(second, 3), _mm512_slli_epi16(bytes, 3),
                                              _mm512_set1_epi8(7), FIRST_WHERE_SET_ELSE_SECOND);
    __m512i entry =
        _mm512_mask_blend_epi8(_mm512_movepi8_mask(index), look_up_bytes(tokenizer->plain_pairs, index),
                               look_up_bytes(tokenizer->plain_pairs + 128, index));
    entry = _mm512_mask_blend_epi8(triples, entry, look_up_bytes(tokenizer->plain_triples, index));
    __m512i bit = _mm512_permutexvar_epi8(second, _mm512_set1_epi64((long long)0x8040201008040201));
    return _mm512_test_epi8_mask(entry, bit) & (pairs | triples);
}

/* Checks and folds what is not ASCII among the first `size` bytes, keeping each character's width. Returns
 * how many bytes it could do: whole characters, up to one that grows or is not valid. */
WITH_AVX512 static inline size_t fold_multibyte_characters(Tokenizer *tokenizer, const Folding *folding,
                                                           __m512i bytes, size_t size, __m512i *folded) {
    uint64_t two = find_bytes_at_least(bytes, 0xc0), three = find_bytes_at_least(bytes, 0xe0),
             four = find_bytes_at_least(bytes, 0xf0);
    uint64_t following = _mm512_movepi8_mask(bytes) & ~two;
    if (following != (two << 1 | three << 2 | four << 3))
        return 0;
    uint64_t cut_off = (two >> 63 << 63) | (three >> 62 << 62) | (four >> 61 << 61);
    size = cut_off ? _tzcnt_u64(cut_off) : size;
    uint64_t changing = two & ~cut_off & ~find_identity_leads(tokenizer, bytes, two & ~three, three & ~four);
    for (; changing; changing &= changing - 1) {
        size_t lane = _tzcnt_u64(changing);
        Fold fold = 0;
        size_t width = fold_non_ascii_character(tokenizer, folding, folding->at + lane, &fold);
        if (!width || fold_get_size(fold) > width)
            return lane;
        unsigned rotation = 8 * lane % 32;
        __m512i repeated = _mm512_set1_epi32((int)(fold << rotation | fold >> (32 - rotation) % 32));
        *folded = _mm512_mask_blend_epi8(_bzhi_u64(15, (unsigned)width) << lane, *folded, repeated);
    }
    return size;
}

WITH_AVX512 static void fold_text_avx512(Tokenizer *tokenizer, Folding *shared) {
    Folding folding = *shared;
    for (size_t step = 1; step && folding.at < folding.size; folding.at += step) {
        step = folding.size - folding.at < 64 ? folding.size - folding.at : 64;
        __m512i bytes =
            _mm512_maskz_loadu_epi8(_bzhi_u64(UINT64_MAX, (unsigned)step), folding.text + folding.at);
        uint64_t wide = _mm512_movepi8_mask(bytes);
        __m512i folded = _mm512_mask_blend_epi8(wide, look_up_bytes(tokenizer->ascii, bytes), bytes);
        if (wide)
            step = fold_multibyte_characters(tokenizer, &folding, bytes, step, &folded);
        uint64_t kept = _bzhi_u64(~find_bytes_at_least(folded, FOLD_NOTHING), (unsigned)step);
        _mm512_storeu_si512(folding.out, _mm512_maskz_compress_epi8(kept, folded));
        folding.out += __builtin_popcountll(kept);
    }
    *shared = folding;
}

WITH_AVX512 static uint32_t *find_edges_avx512(const char *folded, size_t size, uint32_t *edges) {
    uint64_t carry = 0;
    for (size_t at = 0; at < size; at += 64) {
        __m512i bytes = _mm512_loadu_si512(folded + at), base = _mm512_set1_epi32((int)at);
        uint64_t bits = find_edge_bits(_mm512_test_epi8_mask(bytes, bytes), &carry);
        __m512i offsets = _mm512_maskz_compress_epi8(bits, get_byte_offsets());
        uint32_t *end = edges + __builtin_popcountll(bits);
        for (; edges < end; edges += 32) {
            for (size_t i = 0; i < 32; i += 16) {
                __m512i widened = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(offsets));
                _mm512_storeu_si512(edges + i, _mm512_add_epi32(widened, base));
                offsets = _mm512_alignr_epi32(offsets, offsets, 4);
            }
        }
        edges = end;
    }
    return edges;
}

void tokenizer_select_simd(Tokenizer *tokenizer, SimdLevel level) {
    if (level >= SIMD_AVX512 && __builtin_cpu_supports("avx512vbmi") &&
        __builtin_cpu_supports("avx512vbmi2")) {
        tokenizer->fold_vectors = fold_text_avx512;
        tokenizer->find_edges = find_edges_avx512;
    } else if (level >= SIMD_AVX2) {
        tokenizer->fold_vectors = fold_text_avx2;
        tokenizer->find_edges = find_edges_avx2;
    }
}
#else
void tokenizer_select_simd(Tokenizer *, SimdLevel) {
}
#endif
