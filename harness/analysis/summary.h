/* The estimates of one point, over its launches. */
#pragma once

#include "harness/analysis/estimate.h"
#include "harness/model/run.h"

/* One name of a point's `values`, over the launches that have it. */
typedef struct {
    const char *name, *unit;
    Estimate estimate;
    size_t launches;
} Metric;

typedef struct Summary Summary;
struct Summary {
    PointKey key;
    const Point *point;
    BenchmarkKind kind;
    const char *time_name;     /* what the benchmark calls its time, such as "latency"; else "time" */
    Verification verification; /* the weakest among the successful launches */
    FlagSet flags;             /* of the launches that determine `time` */
    Strings filesystems;       /* the types that a kernel wrote its output to */
    size_t launches;           /* the successful ones; if 0, every estimate is undefined */
    size_t failures;
    Statistic statistic;
    bool oversubscribed;  /* oversubscribed, or on shared cores: left out of scaling metrics and fits */
    bool above_link_rate; /* above its link's rate: left out of peaks, fits and findings */
    bool busy;            /* `time` comes from launches that other processes disturbed */
    double volume;
    Estimate time, bandwidth;
    VECTOR(Metric) values;        /* in order of first occurrence */
    const Metric **sorted_values; /* the same, by name */

    const Summary *baseline;                  /* nullptr where there are no scaling metrics */
    Estimate speedup, efficiency, karp_flatt; /* strong scaling only */
    Estimate weak_efficiency, scaled_speedup; /* weak scaling only */
};

/* Borrows from `point`. It has no scaling metrics yet. */
Summary summary_create(const Point *point, Statistic statistic);
void summary_free(Summary *summary);

/* The launch's own median, mean or minimum. */
double result_get_time(const Result *result, Statistic statistic);

/* A metric by its name in `show --format csv`, or NO_ESTIMATE. */
Estimate summary_get_value(const Summary *summary, const char *name);
/* The two endpoints of an all-pairs point; else nullptr. */
const Strings *summary_get_endpoints(const Summary *summary);
/* Two of `values`, added within each launch. */
Estimate summary_sum_values(const Summary *summary, const char *a, const char *b, Statistic statistic);
bool summary_is_kernel(const Summary *summary);
/* Whether its input grows with the workers. */
bool summary_is_weak(const Summary *summary);
/* Ranks x threads. */
double summary_count_workers(const Summary *summary);

/* The fields of a key, as bits. */
enum {
    KEY_BENCHMARK = 1,
    KEY_INPUT = 2,
    KEY_PARAMETERS = 4,
    KEY_VARIANT = 8,
    KEY_VERSION = 16,
    KEY_SOURCE = 32,
    KEY_FABRIC = 64,
    KEY_LABEL = 128,
    KEY_RANKS = 256,
    KEY_THREADS = 512,
    KEY_BYTES = 1024,
    KEY_ALL = 2047,
    KEY_JOB = KEY_BENCHMARK | KEY_INPUT | KEY_PARAMETERS,
    KEY_CODE = KEY_VARIANT | KEY_VERSION,
    KEY_ENVIRONMENT = KEY_SOURCE | KEY_FABRIC | KEY_LABEL,
    KEY_WORKERS = KEY_RANKS | KEY_THREADS,
};

/* The fields in which two keys differ. */
unsigned point_key_find_differences(const PointKey *a, const PointKey *b);
/* The key with all other fields blank. */
PointKey point_key_mask(const PointKey *key, unsigned fields);
