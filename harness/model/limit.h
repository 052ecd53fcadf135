/* An absolute bound on the time or bandwidth of selected points, for acceptance tests. */
#pragma once

#include "harness/model/run.h"

typedef enum {
    SELECTOR_BENCHMARK,
    SELECTOR_VARIANT,
    SELECTOR_INPUT,
    SELECTOR_FABRIC,
    SELECTOR_SOURCE,
    SELECTOR_LABEL,
    SELECTOR_RANKS,
    SELECTOR_THREADS,
    SELECTOR_FIELD_COUNT
} SelectorField;

/* Matches the keys whose `field` is spelled `value`, which is interned. */
typedef struct {
    SelectorField field;
    const char *value;
} Selector;

typedef struct {
    const char *text; /* as written; interned */
    size_t line;
    VECTOR(Selector) selectors; /* all must match */
    uint64_t first_bytes, last_bytes;
    bool is_bandwidth; /* at least `bound` bytes a second; otherwise at most `bound` seconds */
    double bound;
} Limit;

typedef VECTOR(Limit) Limits;

bool limit_matches_key(const Limit *limit, const PointKey *key);
void limits_free(Limits *limits);
