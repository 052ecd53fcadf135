/* Keys with counts, packed contiguously: the format in which terms are sent, merged and held for
 * output. */
#pragma once

#include "apps/lib/collectives/exchange.h"
#include "harness/util/huge_pages.h"

#include <string.h>

/* A key is any bytes, and a count is below 2^63. EXCHANGE_PADDING readable bytes follow every packed key
 * count. */
typedef struct {
    const char *key;
    size_t size;
    uint64_t count;
} KeyCount;

/* The maximum header size of a packed key count. */
enum { KEY_COUNT_OVERHEAD = 20 };

static inline char *varint_write(char *out, uint64_t value) {
    for (; value >= 128; value >>= 7)
        *out++ = (char)(value | 128);
    *out++ = (char)value;
    return out;
}

static inline uint64_t varint_read(const char **at) {
    uint64_t value = (unsigned char)*(*at)++;
    for (unsigned shift = 7; value >> shift; shift += 7)
        value ^= (uint64_t)((unsigned char)*(*at)++ ^ 1) << shift;
    return value;
}

/* Writes what precedes a key of `size` bytes, and returns where the key goes. */
static inline char *key_count_write_header(char *out, size_t size, uint64_t count) {
    return varint_write(varint_write(out, size), count);
}

static inline void key_count_append(Bytes *packed, const char *key, size_t size, uint64_t count) {
    RESERVE(packed, size + KEY_COUNT_OVERHEAD + EXCHANGE_PADDING);
    char *end = mempcpy(key_count_write_header(packed->items + packed->count, size, count), key, size);
    packed->count = (size_t)(end - packed->items);
}

/* Unpacks the key count at *at, and moves on to the next. */
static inline KeyCount key_count_read(const char **at) {
    KeyCount key_count;
    key_count.size = varint_read(at);
    key_count.count = varint_read(at);
    key_count.key = *at;
    *at += key_count.size;
    return key_count;
}

/* By key, in byte order. */
static inline int key_count_compare(const KeyCount *a, const KeyCount *b) {
    int order = memcmp(a->key, b->key, a->size < b->size ? a->size : b->size);
    return order ? order : (a->size > b->size) - (a->size < b->size);
}

/* mempcpy without a call or a size-dependent branch for short keys. Reads and writes at least `min_size`
 * bytes. */
static inline char *bytes_copy_padded(char *out, const char *bytes, size_t size, size_t min_size) {
    if (size > min_size)
        return mempcpy(out, bytes, size);
    memcpy(out, bytes, min_size);
    return out + size;
}

/* An index entry: the offset of a key count, and the cumulative work before it. */
typedef struct {
    size_t offset, work;
} KeyCountMark;

/* Packed key counts in byte order, with marks to search them by. Starts as {}. */
typedef struct {
    Bytes packed;
    VECTOR(KeyCountMark) marks;
    size_t work, next_mark;
} KeyCountRun;

/* The fixed cost of merging one key count, in equivalent bytes, and the work between two marks. */
enum { KEY_COUNT_WORK = 32, KEY_COUNT_MARK_WORK = 512 };

/* Appends a key count, and returns where to write its key. EXCHANGE_PADDING bytes after it may be
 * overwritten. */
static inline char *key_count_run_add(KeyCountRun *run, size_t size, uint64_t count) {
    RESERVE_PAGES(&run->packed, size + KEY_COUNT_OVERHEAD + EXCHANGE_PADDING);
    if (run->work >= run->next_mark) {
        PUSH(&run->marks, {run->packed.count, run->work});
        run->next_mark = run->work + KEY_COUNT_MARK_WORK;
    }
    run->work += size + KEY_COUNT_WORK;
    char *key = key_count_write_header(run->packed.items + run->packed.count, size, count);
    run->packed.count = (size_t)(key - run->packed.items) + size;
    return key;
}

static inline void key_count_run_free(KeyCountRun *run) {
    free(run->packed.items);
    free(run->marks.items);
    *run = (KeyCountRun){};
}
