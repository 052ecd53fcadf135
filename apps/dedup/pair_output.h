/* The output file of dedup. */
#pragma once

#include "apps/dedup/pairs.h"
#include "apps/text/job.h"

/* Collective. Writes each rank's `pairs` after those of the lower ranks. Enters the phase "write". */
[[nodiscard]] Status pairs_write_file(const TextJob *job, const SortItems *pairs, const char *path);
