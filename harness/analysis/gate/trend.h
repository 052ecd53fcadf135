/* Detects the runs at which each curve shifted to a new level. */
#pragma once

#include "harness/analysis/estimate.h"
#include "harness/analysis/gate/change_points.h"
#include "harness/analysis/gate/changes.h"
#include "harness/analysis/gate/spans.h"

typedef struct {
    size_t run;
    Estimate time; /* the geometric mean, where the span has several sizes */
} RunTime;

typedef struct {
    SizeSpan span;
    const Point *point; /* its smallest size */
    VECTOR(RunTime) run_times;
    LevelSegments segments; /* of `run_times`; levels are seconds */
} TrendSeries;

typedef struct {
    size_t series_index, run;
    double before, after; /* seconds */
    Changes changes;      /* since the run before */
} Shift;

/* It borrows from the runs. */
typedef struct {
    const Runs *runs;
    double threshold;
    Points points;
    VECTOR(TrendSeries) series; /* each curve, its two end sizes, and any part that shifted on its own */
    VECTOR(Shift) shifts;       /* by run */
} Trend;

/* The runs are in time order. */
Trend trend_create(const Runs *runs, double threshold);
void trend_free(Trend *trend);
