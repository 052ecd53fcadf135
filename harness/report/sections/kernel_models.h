/* Amdahl fits and isoefficiency. */
#pragma once

#include "harness/report/sections/curves.h"

void amdahl_add_table(const Section *section);
/* Adds nothing unless `kernels` have efficiencies at several input sizes. */
void isoefficiency_add_section(const Analysis *analysis, Page *page, const Selection *kernels);
