/* What the portable tokenizer shares with its vector paths. */
#pragma once

#include "apps/lib/text/characters.h"
#include "harness/util/memory.h"
#include "harness/util/simd.h"

typedef struct Tokenizer Tokenizer;

enum { FOLD_PADDING = 128, BASIC_PLANE = 0x10000 };

/* The state of a folding pass: the next input byte is text[at], and the next output goes to `out`. */
typedef struct {
    const char *text;
    size_t at, size;
    char *out;
} Folding;

struct Tokenizer {
    uint8_t ascii[128]; /* each folds to one byte */
    /* Bits for what is known to fold to itself: two-byte characters, and runs of 64 three-byte ones. */
    uint8_t plain_pairs[0x800 / 8], plain_triples[BASIC_PLANE / 64 / 8];
    Fold *folds;             /* of the basic plane, filled on demand; 0 is not yet known */
    bool may_start_cut[256]; /* exact for ASCII */
    TokenRule rule;

    /* Folds as far as it can. The portable code then takes over for a character or more. */
    void (*fold_vectors)(Tokenizer *tokenizer, Folding *folding);
    /* Writes the offsets at which tokens start and end, for whole blocks of 64 bytes. Returns the end of what
     * it wrote, and may overwrite 64 entries more. */
    uint32_t *(*find_edges)(const char *folded, size_t size, uint32_t *edges);

    Bytes folded;
    VECTOR(uint32_t) edges;
};

/* Sets the function pointers that `level` implements. */
void tokenizer_select_simd(Tokenizer *tokenizer, SimdLevel level);

/* The slow path of fold_non_ascii_character, for characters that are not in `folds`. */
size_t fold_uncached_character(Tokenizer *tokenizer, const Folding *folding, size_t at, Fold *fold);

/* Folds the character at text[at], which is not ASCII. Returns its size, or 0 if it is not UTF-8. */
static inline size_t fold_non_ascii_character(Tokenizer *tokenizer, const Folding *folding, size_t at,
                                              Fold *fold) {
    const uint8_t *bytes = (const uint8_t *)folding->text + at;
    size_t left = folding->size - at;
    if (left >= 3 && (bytes[1] & 0xc0) == 0x80) {
        uint32_t pair = (bytes[0] & 0x1fu) << 6 | (bytes[1] & 0x3f), triple = pair << 6 | (bytes[2] & 0x3f);
        /* ASCII and surrogates never enter the table, so a hit proves the bytes valid. */
        if ((bytes[0] & 0xe0) == 0xc0) {
            *fold = tokenizer->folds[pair];
            if (*fold)
                return 2;
        } else if ((bytes[0] & 0xf0) == 0xe0 && (bytes[2] & 0xc0) == 0x80 && triple >= 0x800) {
            *fold = tokenizer->folds[triple];
            if (*fold)
                return 3;
        }
    }
    return fold_uncached_character(tokenizer, folding, at, fold);
}

/* Writes the offset of each set bit. The fixed count of steps avoids a mispredicted branch per token. */
static inline uint32_t *write_token_edges(uint32_t *edges, uint64_t bits, size_t base) {
    uint32_t *end = edges + __builtin_popcountll(bits);
    for (; edges < end; edges += 16)
#pragma GCC unroll 16
        for (int i = 0; i < 16; i++, bits &= bits - 1)
            edges[i] = (uint32_t)base + (uint32_t)__builtin_ctzll(bits | (uint64_t)1 << 63);
    return end;
}

/* The bits at which `inside` changes. *carry says whether the block before ended inside a token. */
static inline uint64_t find_edge_bits(uint64_t inside, uint64_t *carry) {
    uint64_t bits = inside ^ (inside << 1 | *carry);
    *carry = inside >> 63;
    return bits;
}
