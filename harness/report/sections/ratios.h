/* Ratios of the times of series that differ only in some key `fields`, such as the fabric or the variant. */
#pragma once

#include "harness/report/sections/curves.h"

void ratios_add_figures(const Section *section, unsigned fields);
/* Also appends a sentence to `findings`. */
void ratios_add_tables(const Section *section, unsigned fields, Strings *findings);
