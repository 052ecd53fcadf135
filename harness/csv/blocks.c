#include "harness/csv/blocks.h"

#include "harness/util/simd.h"

#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#define INLINE static inline __attribute__((always_inline))

/* One bit for each byte of a block. `non_ascii` also has the NUL bytes. */
typedef struct {
    uint64_t quotes, separators, line_ends, non_ascii;
} Masks;

/* The state carried between blocks: one flag in bit 0 of each field, except `inside`, which is all ones or 0.
 * */
typedef struct {
    uint64_t inside, may_open, after_close;
} Carry;

/* Whether only spaces lie between the start of a field and this quote. */
static bool is_padded_field_start(const CsvScanner *scanner, const char *quote) {
    while (quote > scanner->base && quote[-1] == ' ')
        quote--;
    return quote == scanner->base || quote[-1] == scanner->file->separator || csv_is_line_end(quote[-1]);
}

static bool has_only_trailing_spaces(const CsvFile *file, const char *rest) {
    const char *end = file->data + file->size;
    while (rest < end && *rest == ' ')
        rest++;
    return rest == end || *rest == file->separator || csv_is_line_end(*rest);
}

INLINE uint64_t compute_prefix_parity(uint64_t bits) {
#pragma GCC unroll 6
    for (int shift = 1; shift < CSV_BLOCK; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

/* The separators and line ends outside quotes, up to the first syntax error. A quote within an unquoted
 * field, as in 5" disk, is a literal. */
INLINE uint64_t find_delimiters(CsvScanner *scanner, const char *block, Masks masks, Carry *carry) {
    uint64_t delimiters = masks.separators | masks.line_ends, inside, closing, may_open, accepted = 0;
    for (;;) {
        inside = compute_prefix_parity(masks.quotes) ^ carry->inside;
        closing = masks.quotes & ~inside;
        may_open = delimiters | closing;
        uint64_t stray = masks.quotes & inside & ~(may_open << 1 | carry->may_open | accepted);
        if (__builtin_expect(!stray, 1))
            break;
        if (scanner->file->padded && is_padded_field_start(scanner, block + __builtin_ctzll(stray)))
            accepted |= stray & -stray;
        else
            masks.quotes ^= stray & -stray;
    }
    uint64_t trailing = (closing << 1 | carry->after_close) & ~(delimiters | masks.quotes);
    *carry = (Carry){-(inside >> 63), may_open >> 63, closing >> 63};
    for (; __builtin_expect(trailing != 0, 0); trailing &= trailing - 1) {
        const char *rest = block + __builtin_ctzll(trailing);
        if (!has_only_trailing_spaces(scanner->file, rest)) {
            scanner->error = CSV_AFTER_QUOTE;
            scanner->error_offset = (size_t)(rest - scanner->file->data);
            return delimiters & ~inside & ((trailing & -trailing) - 1);
        }
    }
    return delimiters & ~inside;
}

/* Writes `base` plus the index of each set bit, and may overwrite up to 16 entries after them. */
INLINE void list_bits(uint32_t *out, uint64_t bits, uint32_t base) {
    do {
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++, bits &= bits - 1)
            *out++ = base + (uint32_t)__builtin_ctzll(bits | 1ull << 63);
    } while (bits);
}

/* A portable PEXT. `bits` must be a subset of `mask`. */
INLINE uint64_t pack_bits(uint64_t bits, uint64_t mask) {
    uint64_t packed = 0;
    for (; bits; bits &= bits - 1)
        packed |= 1ull << __builtin_popcountll(mask & ((bits & -bits) - 1));
    return packed;
}

INLINE bool scan_blocks(CsvScanner *scanner, size_t min_bytes, Masks (*classify)(const char *, char),
                        void (*list)(uint32_t *, uint64_t, uint32_t), uint64_t (*pack)(uint64_t, uint64_t)) {
    const char *base = scanner->base, separator = scanner->file->separator;
    size_t remaining = scanner->file->size - scanner->position;
    CsvOffsets starts = scanner->starts, row_ends = scanner->row_ends;
    Carry carry = {.may_open = 1};
    uint64_t non_ascii = 0;
    for (size_t offset = 0; !scanner->error; offset += CSV_BLOCK) {
        RESERVE(&starts, (size_t)2 * CSV_BLOCK);
        RESERVE(&row_ends, (size_t)2 * CSV_BLOCK);
        __builtin_prefetch(base + offset + 2048);
        Masks masks = classify(base + offset, separator);
        bool last = remaining - offset < CSV_BLOCK;
        if (last) { /* The padding is zeros, and the end of the file ends a line. */
            masks.line_ends |= 1ull << (remaining - offset);
            masks.non_ascii &= (1ull << (remaining - offset)) - 1;
        }
        non_ascii |= masks.non_ascii;
        uint64_t delimiters = find_delimiters(scanner, base + offset, masks, &carry);
        uint64_t line_ends = masks.line_ends & delimiters;
        list(row_ends.items + row_ends.count, pack(line_ends, delimiters), (uint32_t)starts.count);
        list(starts.items + starts.count, delimiters, (uint32_t)offset + 1);
        row_ends.count += (size_t)__builtin_popcountll(line_ends);
        starts.count += (size_t)__builtin_popcountll(delimiters);
        if (offset + CSV_BLOCK < min_bytes && !last)
            continue;
        if (line_ends || scanner->error)
            break;
        if (last || offset > scanner->max_row_bytes) {
            scanner->error = last ? CSV_OPEN_QUOTE : CSV_LONG_ROW;
            scanner->error_offset = scanner->position;
        }
    }
    scanner->starts = starts;
    scanner->row_ends = row_ends;
    return non_ascii;
}

/* One bit for each zero byte of a word. */
INLINE uint64_t find_zero_bytes(uint64_t word) {
    const uint64_t low = 0x7f7f7f7f7f7f7f7f;
    return (~(((word & low) + low) | word | low) >> 7) * 0x0102040810204080 >> 56;
}

INLINE Masks classify_block_portable(const char *block, char separator) {
    const uint64_t byte_ones = 0x0101010101010101;
    Masks masks = {};
    for (int i = 0; i < CSV_BLOCK; i += 8) {
        uint64_t word;
        memcpy(&word, block + i, sizeof word);
        masks.quotes |= find_zero_bytes(word ^ byte_ones * '"') << i;
        masks.separators |= find_zero_bytes(word ^ byte_ones * (uint8_t)separator) << i;
        masks.line_ends |=
            (find_zero_bytes(word ^ byte_ones * '\n') | find_zero_bytes(word ^ byte_ones * '\r')) << i;
        masks.non_ascii |= (find_zero_bytes(word) | find_zero_bytes(~word & byte_ones * 0x80)) << i;
    }
    return masks;
}

static bool scan_blocks_portable(CsvScanner *scanner, size_t min_bytes) {
    return scan_blocks(scanner, min_bytes, classify_block_portable, list_bits, pack_bits);
}

#ifdef __x86_64__
#define AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define AVX512 __attribute__((target("avx512bw,avx512vbmi2,bmi,bmi2,popcnt")))

AVX2 INLINE uint64_t find_equal_bytes(__m256i bytes, char byte) {
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(byte)));
}

AVX2 INLINE Masks classify_block_avx2(const char *block, char separator) {
    Masks masks = {};
#pragma GCC unroll 2
    for (int i = 0; i < CSV_BLOCK; i += 32) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)(block + i));
        masks.quotes |= find_equal_bytes(bytes, '"') << i;
        masks.separators |= find_equal_bytes(bytes, separator) << i;
        masks.line_ends |= (find_equal_bytes(bytes, '\n') | find_equal_bytes(bytes, '\r')) << i;
        masks.non_ascii |= (find_equal_bytes(bytes, 0) | (uint32_t)_mm256_movemask_epi8(bytes)) << i;
    }
    return masks;
}

AVX2 static bool scan_blocks_avx2(CsvScanner *scanner, size_t min_bytes) {
    return scan_blocks(scanner, min_bytes, classify_block_avx2, list_bits, pack_bits);
}

AVX512 INLINE Masks classify_block_avx512(const char *block, char separator) {
    __m512i bytes = _mm512_loadu_si512(block);
    return (Masks){_mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('"')),
                   _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(separator)),
                   _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('\n')) |
                       _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('\r')),
                   _mm512_cmple_epi8_mask(bytes, _mm512_setzero_si512())};
}

AVX512 INLINE void list_bits_avx512(uint32_t *out, uint64_t bits, uint32_t base) {
    const __m512i positions =
        _mm512_set_epi64(0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928, 0x2726252423222120,
                         0x1f1e1d1c1b1a1918, 0x1716151413121110, 0x0f0e0d0c0b0a0908, 0x0706050403020100);
    __m512i packed = _mm512_maskz_compress_epi8(bits, positions);
    const uint32_t *end = out + __builtin_popcountll(bits);
    do {
        __m512i sixteen = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(packed));
        _mm512_storeu_si512(out, _mm512_add_epi32(sixteen, _mm512_set1_epi32((int)base)));
        packed = _mm512_alignr_epi32(packed, packed, 4);
    } while ((out += 16) < end);
}

AVX512 INLINE uint64_t pack_bits_avx512(uint64_t bits, uint64_t mask) {
    return _pext_u64(bits, mask);
}

AVX512 static bool scan_blocks_avx512(CsvScanner *scanner, size_t min_bytes) {
    return scan_blocks(scanner, min_bytes, classify_block_avx512, list_bits_avx512, pack_bits_avx512);
}
#endif

bool csv_scan_blocks(CsvScanner *scanner, size_t min_bytes) {
#ifdef __x86_64__
    if (simd_get_level() >= SIMD_AVX512 && __builtin_cpu_supports("avx512vbmi2"))
        return scan_blocks_avx512(scanner, min_bytes);
    if (simd_get_level() >= SIMD_AVX2)
        return scan_blocks_avx2(scanner, min_bytes);
#endif
    return scan_blocks_portable(scanner, min_bytes);
}
