/* Distinguishes a slow host from a slow path, given the times between all pairs. */
#pragma once

#include "harness/util/memory.h"

#include <stdint.h>

typedef struct {
    size_t end, other;  /* a path's two endpoints; equal if the endpoint itself is slow */
    size_t slow, links; /* counts of its links, without those to earlier outliers */
    double seconds;     /* the median of the slow links */
} LinkOutlier;

typedef struct {
    double typical;
    VECTOR(LinkOutlier) outliers; /* endpoints first; free the items */
} LinkVerdict;

/* With fewer endpoints there is nothing to compare a pair with. */
enum { MIN_ENDPOINTS = 3 };
/* From this size on, a pair's time is bandwidth-bound. */
enum { LINKS_BANDWIDTH_BYTES = 64 << 10 };

/* How many times the typical time makes a pair slow, for messages of this size. */
double links_get_slow_ratio(uint64_t bytes);
/* `times` is as in harness/util/pairs.h. */
LinkVerdict links_evaluate(const double *times, size_t endpoint_count, uint64_t bytes);
