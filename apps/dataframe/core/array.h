/* Slicing, sizing and serializing array views. */
#pragma once

#include "apps/dataframe/core/value.h"
#include "harness/util/memory.h"

typedef struct {
    size_t start, end;
} IndexRange;

static inline size_t range_clamp_index(size_t value, IndexRange within) {
    return value < within.start ? within.start : value > within.end ? within.end : value;
}

/* The intersection of `requested` and `local`, relative to local.start. */
static inline IndexRange range_get_local_part(IndexRange requested, IndexRange local) {
    return (IndexRange){range_clamp_index(requested.start, local) - local.start,
                        range_clamp_index(requested.end, local) - local.start};
}

/* The number of bytes that array->offsets spans. */
static inline size_t array_get_stored_bytes(const mmf_array *array) {
    return array->offsets ? array->offsets[array->length] - array->offsets[0] : 0;
}

mmf_array array_slice(mmf_array array, IndexRange span);
/* The approximate size in bytes. */
uint64_t array_estimate_size(const mmf_array *array);

/* Serializes a column's view. array_unpack reads it without a copy, and advances *cursor. */
void array_pack(Bytes *buffer, const mmf_array *view);
mmf_array array_unpack(const char **cursor);
