/* A curve is the points that differ only in message size. The gate and the trend look at spans of it: the
 * whole, its thirds, and each size alone. Every span turns a launch into one sample. */
#pragma once

#include "harness/model/run.h"

typedef enum { SPAN_CURVE, SPAN_BAND, SPAN_POINT } SpanKind;

typedef struct {
    SpanKind kind; /* a curve of one point has only the span SPAN_CURVE */
    PointKey key;  /* of its smallest size */
    uint64_t last_bytes;
    size_t first, count; /* its indexes in the curve */
} SizeSpan;

typedef VECTOR(SizeSpan) SizeSpans;

bool point_is_kernel(const Point *point);
/* nullptr if every launch failed. */
const Result *point_find_last_timed_result(const Point *point);
/* Over the successful launches; NAN if there are none. */
double point_compute_median_time(const Point *point);
/* `points` are sorted by key. nullptr if none has `key`. */
Point *points_find(const Points *points, const PointKey *key);
/* For qsort, of anything that starts with a pointer to a result: by run, then in time order. */
int results_compare_by_time(const void *a, const void *b);
/* How many of the sorted points, from the first, form one curve. A kernel's point is a curve of its own. */
size_t curve_count_points(const Point *points, size_t count);
SizeSpan point_get_span(const Point *point);
/* The whole curve comes first. */
SizeSpans curve_list_spans(const Point *curve, size_t count);
/* The logarithm of each point's median time, or NaN where every launch failed. */
double *curve_compute_levels(const Point *curve, size_t count) NEVER_NULL;

typedef struct {
    double value; /* the logarithm of a launch's time over the level: a trimmed mean over the span's sizes */
    size_t run;
} Sample;

typedef VECTOR(Sample) Samples;

/* Ordered by run. Launches that cover half of the span or less are left out. */
Samples span_collect_samples(const SizeSpan *span, const Point *curve, const double *levels);
Doubles samples_sort_values(const Samples *samples);
/* The consecutive samples, from index `first`, that share a run. The result borrows from `samples`. */
Samples samples_get_run(const Samples *samples, size_t first);
/* One sample for each run: the median of its launches. */
Samples samples_aggregate_by_run(const Samples *samples);
/* The launches that were measured after the first run, or all if there are none. The first run cannot confirm
 * a slowdown, because it was selected for looking slow. The result borrows from `candidate`. */
Samples samples_select_retries(const Samples *candidate);
