/* A kernel's time, scaling and breakdown figures. */
#pragma once

#include "harness/report/sections/curves.h"

void kernel_add_figures(const Section *section);
