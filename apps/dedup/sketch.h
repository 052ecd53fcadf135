/* A cheap upper bound on scores. A score is the dot product of two vectors of length at most 1. Their
 * columns are divided into groups, and a sketch holds a vector's length within each group, rounded up. By the
 * Cauchy-Schwarz inequality in each group, no score exceeds the dot product of the two sketches. */
#pragma once

#include "apps/dedup/rows.h"

enum { MAX_GROUPS = 96 };

/* A length in steps of 1 / SKETCH_ONE, which leaves headroom for rounding 1 up. */
typedef uint16_t Length;
enum { SKETCH_ONE = 65000 };

/* More groups prune more, which helps as the threshold falls. */
size_t sketch_choose_group_count(double threshold);
/* A new array of the sketches of this rank's own rows, each of `groups` lengths. */
Length *sketch_local_rows(const Matrix *matrix, size_t groups) NEVER_NULL;
/* A pair scores below `cutoff` if its sketches' dot product, computed in single precision, is below
 * this. */
float sketch_compute_limit(double cutoff);
