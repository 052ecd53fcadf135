/* Bar charts of a section's points. */
#pragma once

#include "harness/report/sections/curves.h"

/* A bar for each of `points`. A `prefix` that ends in "." stacks the metrics that start with it; any other
 * names one metric. Returns the last figure. */
Figure *section_add_bar_figures(const Section *section, const char *title, Axis y, const Selection *points,
                                const char *prefix);
