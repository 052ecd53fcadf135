/* Peak bandwidths and Hockney fits of size sweeps. */
#pragma once

#include "harness/report/sections/curves.h"

/* Fits the series that have a bandwidth. */
void hockney_add_tables(const Section *section);
/* The point with the highest bandwidth within its link's rate, or nullptr. Sets *half_size to the
 * half-bandwidth size, or NAN. */
const Summary *series_find_peak(Page *page, const PointSeries *series, double *half_size);
