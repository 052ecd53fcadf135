/* Correlates every pair of columns once, passing each rank's columns round a ring while it computes. */
#pragma once

#include "apps/dataframe/core/frame.h"

/* The coefficients of some local columns with some columns of rank `origin`. The ranges index each rank's own
 * columns. If `origin` is this rank, only the pairs i <= j are set. */
typedef struct {
    int origin;
    IndexRange local, remote;
    const double *values; /* column-major: `local` indexes the rows, and `remote` the columns */
} PairBlock;

typedef struct Ring {
    const mmf_frame *frame; /* numeric, and either replicated or by columns */
    mmf_method method;
    size_t min_periods;
    void (*consume_block)(struct Ring *ring, const PairBlock *block);
    /* Called on all ranks once each has finished with the columns from `step` ranks before it; may be
     * nullptr.
     */
    void (*end_step)(struct Ring *ring, int step);
    void *context;

    /* Set by ring_run. Rank r's columns are at positions[firsts[r]] up to positions[firsts[r + 1]]. */
    int rank, ranks;
    size_t *rank_offsets, *positions;
} Ring;

/* Collective. */
void ring_run(Ring *ring);
/* The pairs that `rank` computes at a step. */
PairBlock ring_get_block(const Ring *ring, int rank, int step);

static inline size_t ring_get_position(const Ring *ring, int rank, size_t column) {
    return ring->positions[ring->rank_offsets[rank] + column];
}
