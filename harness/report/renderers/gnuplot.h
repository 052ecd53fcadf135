/* Converts figures to gnuplot scripts and data files, and runs gnuplot on them. */
#pragma once

#include "harness/report/figure.h"

/* Writes `name`.gp and `name`.dat. Run in `directory`, the script creates `name`.svg, .png and .pdf. */
[[nodiscard]] Status gnuplot_save_figure(const Figure *figure, const char *directory, const char *name);
/* Runs the scripts of the saved figures `names`. */
[[nodiscard]] Status gnuplot_render_figures(const char *directory, const Strings *names);
