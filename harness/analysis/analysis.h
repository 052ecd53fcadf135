/* Stored runs, reduced to one summary for each point. */
#pragma once

#include "harness/analysis/summary.h"

typedef struct {
    Statistic statistic;
    const char *baseline; /* a variant, or nullptr for the usual rule */
} AnalysisOptions;

/* It borrows from the runs and the options. */
typedef struct {
    const Runs *runs;
    AnalysisOptions options;
    Points points;
    VECTOR(Summary) summaries; /* in key order */
} Analysis;

Analysis analysis_create(const Runs *runs, AnalysisOptions options);
void analysis_free(Analysis *analysis);
