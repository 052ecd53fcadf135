/* Ranges, tics and units of a figure's axes, as gnuplot commands. */
#pragma once

#include "harness/report/figure.h"

#include <stdio.h>

/* Sets up gnuplot's axis `name` for values from `low` to `high`, and defines `scale` (what the data is
 * multiplied by), `value_label` and `middle`. */
void axis_write_values(FILE *out, const char *name, const Axis *axis, double low, double high);
/* Sets up the x axis of lines, for these sorted, distinct positions. The data is not scaled. */
void axis_write_positions(FILE *out, const Axis *axis, const Doubles *positions);

/* NAME = "text" */
void gnuplot_define_string(FILE *out, const char *name, const char *text);
