/* A hash table from byte strings to a count and a dense id. Not thread-safe. */
#pragma once

#include "apps/lib/sort/key_count.h"
#include "apps/lib/sort/radix_sort.h"

enum { TERM_INLINE = 23, TERM_LONG = 0xff };
constexpr uint32_t TERM_ABSENT = UINT32_MAX;

/* Read it through term_get_bytes and term_get_size. */
typedef struct {
    union {
        char bytes[TERM_INLINE + 1]; /* a short term, zeros, and its size in the last byte */
        uint64_t words[3];
        struct {
            uint64_t hash;
            const char *bytes;
            uint64_t marked_size; /* TERM_LONG in the last byte */
        } far;
    };
    uint64_t count;
} Term;

static inline bool term_is_long(const Term *term) {
    return term->words[2] >> 56 == TERM_LONG;
}

static inline size_t term_get_size(const Term *term) {
    return term_is_long(term) ? term->far.marked_size & (UINT64_MAX >> 8) : term->words[2] >> 56;
}

/* Not NUL-terminated. */
static inline const char *term_get_bytes(const Term *term) {
    return term_is_long(term) ? term->far.bytes : term->bytes;
}

static inline void term_prefetch_bytes(const Term *term) {
    __builtin_prefetch(term_get_bytes(term));
    __builtin_prefetch(term_get_bytes(term) + term_get_size(term));
}

/* Copies the term's bytes and returns their end. May overwrite 24 bytes after them. */
static inline char *term_copy(char *out, const Term *term) {
    if (term_is_long(term))
        return mempcpy(out, term->far.bytes, term_get_size(term));
    memcpy(out, term->bytes, sizeof term->bytes);
    return out + (term->words[2] >> 56);
}

/* The same on every rank. */
static inline uint64_t term_hash(const Term *term) {
    uint64_t middle = term_is_long(term) ? 0 : term->words[1];
    unsigned __int128 mix =
        (unsigned __int128)(term->words[0] ^ 0xa0ff1d6478bd642f) * (middle ^ 0xe7037ed1ffb428db);
    mix = (unsigned __int128)((uint64_t)(mix >> 64) ^ (uint64_t)mix ^ 0x8ebc6af09c88c6e3) *
          (term->words[2] ^ 0x589965cc75ff4cc3);
    return (uint64_t)(mix >> 64) ^ (uint64_t)mix;
}

/* The hash is mixed again, so that a worker's terms still spread over all of its slots. */
static inline uint32_t term_get_owner(const Term *term, int workers) {
    return (uint32_t)((term_hash(term) * 0x9e3779b97f4a7c15 >> 32) * (uint64_t)workers >> 32);
}

uint64_t term_hash_long(const char *bytes, size_t size);

/* Initializes a term for terms_add_batch. Reads 24 bytes regardless of `size`. A long term borrows
 * `bytes`. */
static inline void term_init_view(Term *term, const char *bytes, size_t size, uint64_t count) {
    static const uint64_t ones_then_zeros[6] = {UINT64_MAX, UINT64_MAX, UINT64_MAX};
    term->count = count;
    if (__builtin_expect(size > TERM_INLINE, 0)) {
        term->far.hash = term_hash_long(bytes, size);
        term->far.bytes = bytes;
        term->far.marked_size = size | (uint64_t)TERM_LONG << 56;
        return;
    }
    uint64_t words[3], masks[3];
    memcpy(words, bytes, sizeof words);
    memcpy(masks, (const char *)ones_then_zeros + sizeof masks - size, sizeof masks);
    term->words[0] = words[0] & masks[0];
    term->words[1] = words[1] & masks[1];
    term->words[2] = (words[2] & masks[2]) | (uint64_t)size << 56;
}

/* Starts as {}. A term's id is its index in `items`: ids count up from 0 in insertion order. Adding moves
 * the items. */
typedef struct {
    Term *items;
    size_t count, capacity;

    uint32_t *slots, slot_mask;
    VECTOR(char *) blocks; /* hold the long terms */
    char *block_free;
    size_t block_left, long_bytes;
} TermTable;

/* A batch size that hides memory latency. */
enum { TERM_BATCH = 128 };

/* The fastest insertion: adds each term's count, and stores its id in `ids` unless that is nullptr. */
void terms_add_batch(TermTable *table, const Term *terms, size_t count, uint32_t *ids);
/* The same for packed key counts. `ids` has capacity for all of them, or is nullptr. Returns their
 * number. */
size_t terms_add_packed(TermTable *table, ByteView packed, uint32_t *ids);
/* Adds to one term's count and returns its id. Reads only `size` bytes. */
uint32_t terms_add(TermTable *table, const char *bytes, size_t size, uint64_t count);
/* The term's id, or TERM_ABSENT. Reads only `size` bytes. */
uint32_t terms_find(const TermTable *table, const char *bytes, size_t size);
/* For each packed key count whose key is in the table, sets values[its id] to the key count's count. */
void terms_look_up_packed(const TermTable *table, ByteView packed, uint32_t *values);
/* Reserves capacity for `count` terms in total. */
void terms_reserve(TermTable *table, size_t count);

/* A new array of all ids, in their terms' byte order. */
uint32_t *terms_list_sorted_ids(const TermTable *table) NEVER_NULL;
/* Fills the values of `order` with the given ids, in their terms' byte order. It has capacity for twice
 * `count`. */
void terms_sort_ids(const TermTable *table, const uint32_t *ids, size_t count, SortItem *order);
/* Frees the index. Terms can then be read by id and sorted, but not found or added. */
void terms_seal(TermTable *table);
/* Seals the table, renumbers the terms in byte order, and returns a new array from old ids to new. */
uint32_t *terms_sort(TermTable *table) NEVER_NULL;
/* Every term and count, packed in byte order. */
KeyCountRun terms_pack_run(const TermTable *table);
/* The same at the end of `run`, with `prefix` before each term. */
void terms_extend_run(const TermTable *table, ByteView prefix, KeyCountRun *run);
void terms_free(TermTable *table);
/* Frees `count` tables and the array. */
void terms_free_array(TermTable *tables, size_t count);
