/* The output of every counting job: rows of key and count, by count descending and then by bytes. */
#pragma once

#include "apps/lib/sort/sample_sort.h"

/* Collective. Takes ownership of one run from each thread; a key may be in many runs, and its counts add
 * up. Keys hold no tab or line end. Enters the phases "sort" and "write", and fails as output_write does. */
[[nodiscard]] Status ranking_write_file(const WorkerGroup *group, KeyCountRun *runs, const char *path);
