/* Expands one benchmark into jobs: variant x input x fabric x ranks x threads. */
#pragma once

#include "harness/planning/plan.h"

/* The names of the options, and the values of --variant, that affected a job. */
typedef struct {
    Strings options, variants;
} OptionUsage;

typedef struct {
    Plan *plan;
    const Arguments *arguments; /* the options in effect */
    OptionUsage *usage;
} Expansion;

/* Adds the jobs of the variants that --variant selects, or else of those that are not optional. */
[[nodiscard]] Status expansion_add_benchmark(const Expansion *expansion, const char *benchmark);
[[nodiscard]] Status expansion_add_variant(const Expansion *expansion, const BenchmarkManifest *manifest);
