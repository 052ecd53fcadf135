/* How much of a transfer overlaps with computation. */
#pragma once

#include "harness/report/sections/curves.h"

/* The whole section of a benchmark that reports the metric `overlap`. */
void overlap_add_section(const Section *section);
