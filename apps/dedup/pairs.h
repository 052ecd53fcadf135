/* The exact search for similar documents. Sketches exclude most pairs, and only the rows of the rest are
 * fetched and scored. Candidates are processed in rounds of bounded size, so memory is proportional to the
 * output. */
#pragma once

#include "apps/dedup/panel.h"
#include "apps/lib/sort/radix_sort.h"

typedef struct {
    double cutoff; /* the least score to report */
    SimdLevel level;
    size_t max_candidates; /* approximate limit per thread; PAIRS_MAX_CANDIDATES outside tests */
} PairSearch;

enum { PAIRS_MAX_CANDIDATES = 1 << 20 };

typedef struct {
    uint32_t first, second; /* first < second */
    double score;
} Pair;

/* Collective. The pairs whose first document this rank owns, in order; read them with pair_decode_item. They
 * are the same whatever the ranks, threads and level. Enters the phases "screen", "score" and "sort". */
SortItems pairs_find(Matrix *matrix, const PairSearch *search);

static inline Pair pair_decode_item(SortItem item) {
    Pair pair = {.first = (uint32_t)(item.key >> 32), .second = (uint32_t)item.key};
    memcpy(&pair.score, &item.value, sizeof pair.score);
    return pair;
}

/* The inverse of pair_decode_item. The documents may come in either order. */
static inline SortItem pair_encode_item(uint64_t document, uint64_t other, double score) {
    SortItem item = {.key = document < other ? document << 32 | other : other << 32 | document};
    memcpy(&item.value, &score, sizeof score);
    return item;
}
