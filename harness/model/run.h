/* Runs in memory, and their results grouped into points. */
#pragma once

#include "harness/model/launch_record.h"

/* What makes results comparable enough to pool. No text is nullptr. */
typedef struct {
    const char *benchmark, *variant, *input, *parameters, *fabric, *source, *label;
    int version, ranks, threads;
    uint64_t bytes;
} PointKey;

/* Orders by benchmark, input, parameters, variant, version, source, fabric, label, ranks, threads, bytes. */
int point_key_compare(const PointKey *a, const PointKey *b);

/* Maps distinct keys to dense indexes, in order of insertion. Starts as {}, and borrows the keys' text. */
typedef struct {
    void *tree;
    size_t count;
} KeyIndex;

size_t key_index_intern(KeyIndex *index, PointKey key);
void key_index_free(KeyIndex *index);

/* One launch's result at one point. It borrows from its run. */
typedef struct {
    PointKey key;
    const LaunchRecord *launch;
    const Measurement *measurement;
    size_t run;        /* the index in its Runs */
    const char *error; /* nullptr unless it failed; a failed result has no times */
    double median, mean, min, volume;
} Result;

typedef struct {
    char *path;
    RunHeader header;
    LaunchRecords launches;
    Strings notes;
    bool complete;
    VECTOR(Result) results; /* in time order */
} Run;

typedef VECTOR(Run) Runs;

/* Adds a result for each measurement. `index` is that of the run in its Runs. */
void run_create_results(Run *run, size_t index);
void run_free(Run *run);
void runs_free(Runs *runs);
/* Whether the headers and all launches are equal. */
bool run_is_copy(const Run *a, const Run *b);
/* For each run, the index of the next with an equal header, which may be its copy, or else 0. */
size_t *runs_link_identical_headers(const Runs *runs) NEVER_NULL;

/* All results that share a key, by run and then in time order. */
typedef struct {
    PointKey key;
    VECTOR(const Result *) results;
} Point;

typedef VECTOR(Point) Points;

/* Sorted by key. The points borrow from the runs. */
Points points_group(const Run *runs, size_t count);
void points_free(Points *points);
