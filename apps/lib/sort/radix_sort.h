/* The local sort: a stable radix sort of 64-bit keys, applied repeatedly for longer keys. */
#pragma once

#include "harness/util/huge_pages.h"

#include <stdint.h>
#include <string.h>

typedef struct {
    uint64_t key, value;
} SortItem;

typedef VECTOR(SortItem) SortItems;

/* Ascending by key. `scratch` has capacity for `count` items. */
void sort_items(SortItem *items, SortItem *scratch, size_t count);
/* sort_items with a temporary scratch array. */
void sort_item_vector(SortItems *items);

/* Piece number `depth` of a value's long key. Its lowest bit is set if another piece follows. */
typedef uint64_t (*KeyPieceGetter)(const void *context, uint64_t value, size_t depth);

/* Ascending by long key. Each item starts with piece 0 as its key, and ends with the last piece looked at. */
void sort_long_keys(SortItem *items, SortItem *scratch, size_t count, KeyPieceGetter get_piece,
                    const void *context);

/* A new array of the values 0 to count - 1, ascending by long key. Needs little memory beside it. */
SortItem *sort_indices(size_t count, KeyPieceGetter get_piece, const void *context) NEVER_NULL;

/* Up to 8 bytes as a number that sorts as they do. Reads 8 bytes whatever `size` is. */
static inline uint64_t sort_encode_prefix(const char *bytes, size_t size) {
    static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "keys are built from little-endian words");
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return __builtin_bswap64(word) & (size < 8 ? ~(UINT64_MAX >> 8 * size) : UINT64_MAX);
}

/* A key piece for byte order: seven bytes, then the remaining length. Reads up to 8 bytes past the end. */
static inline uint64_t sort_get_key_piece(const char *bytes, size_t size, size_t depth) {
    size_t left = size - 7 * depth;
    return (sort_encode_prefix(bytes + 7 * depth, left) & ~(uint64_t)0xff) | (left > 7 ? 15 : 2 * left);
}

/* How many bits the numbers below `count` need; at least one. */
static inline unsigned sort_count_key_bits(uint64_t count) {
    return count > 2 ? 64 - (unsigned)__builtin_clzll(count - 1) : 1;
}
