/* The findings on how a kernel scales, and on what limits it. */
#pragma once

#include "harness/report/sections/curves.h"

/* How far `series` scales and what limits it; nullptr if it has no usable scaling metrics. */
const char *scaling_describe_series(const Section *section, const PointSeries *series);
/* The first step at which a `series` that scaled well stops scaling; nullptr if there is none. */
const char *scaling_describe_break(const Section *section, const PointSeries *series);
