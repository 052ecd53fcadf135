/* The two inner loops of the pair search. Each compares one document with a panel of others, one per
 * lane. */
#pragma once

#include "apps/dedup/rows.h"
#include "harness/util/simd.h"

enum { PANEL = 16, SCREEN_OVERRUN = 8 };

/* A document, and a bit for each document of the panel that it may match. */
typedef struct {
    uint32_t document, lanes;
} Candidate;

typedef struct {
    const float *panel; /* the panel's sketches: PANEL values for each group, on a cache line's boundary */
    size_t groups;
    float limit;
} Screen;

typedef struct {
    /* Writes a candidate for each of the documents `first` to `end` whose sketch reaches the limit with some
     * lane, and returns the end of what it wrote. Reads up to SCREEN_OVERRUN sketches past the last. */
    Candidate *(*screen_documents)(const Screen *screen, const float *sketches, size_t first, size_t end,
                                   Candidate *out);
    /* The sums of products of a row with each lane. `panel` has PANEL counts for each column, on a cache
     * line's boundary. Sums below 2^53 are exact. */
    void (*multiply_row)(const double *panel, const Row *row, double sums[PANEL]);
} PanelLoops;

PanelLoops panel_select_loops(SimdLevel level);
