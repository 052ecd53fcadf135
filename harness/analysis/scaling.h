/* Speed-up, efficiency and the Karp-Flatt fraction. docs/analysis.md has the definitions. */
#pragma once

#include "harness/analysis/summary.h"

/* Gives each kernel's summary its baseline and metrics. `variant` may name the baseline's variant. */
void scaling_add_metrics(Summary *summaries, size_t count, const char *variant);
/* The summary's workers over its baseline's, which is the ideal speed-up. */
double scaling_get_ideal_speedup(const Summary *summary);
/* Undefined unless `workers` is above 1. */
Estimate karp_flatt_compute(Estimate speedup, double workers);
