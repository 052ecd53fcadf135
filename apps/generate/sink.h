/* A new file, filled through a cursor: write up to SINK_MAX_WRITE_BYTES bytes at `at`, then call
 * sink_flush_if_full. */
#pragma once

#include "harness/util/error.h"

#include <stdint.h>

enum { SINK_MAX_WRITE_BYTES = 1 << 14, SINK_BLOCK_BYTES = 1 << 18 };

typedef struct {
    char *at, *buffer;
    uint64_t flushed;
    int descriptor;
    int failure; /* the errno that stopped the writing, or 0 */
    const char *name;
} Sink;

/* `name` must outlive the sink. */
[[nodiscard]] Status sink_open(const char *directory, const char *name, Sink *sink);
void sink_flush(Sink *sink);
[[nodiscard]] Status sink_close(Sink *sink);

/* False once a write has failed or the user has interrupted; sink_close says which. */
static inline bool sink_flush_if_full(Sink *sink) {
    if (sink->at - sink->buffer >= SINK_BLOCK_BYTES)
        sink_flush(sink);
    return !sink->failure;
}

static inline uint64_t sink_get_size(const Sink *sink) {
    return sink->flushed + (uint64_t)(sink->at - sink->buffer);
}

/* Writes value / 10^decimals and returns its end. printf would take most of a table's time. */
char *write_decimal(char *out, int64_t value, int decimals);
