/* Finds where a series moves to a new level and stays there. */
#pragma once

#include "harness/util/memory.h"

/* Values from `first` up to the next segment lie about `level`, their median. */
typedef struct {
    size_t first;
    double level;
} LevelSegment;

typedef VECTOR(LevelSegment) LevelSegments;

/* At least one segment; neighbours differ by `min_step` or more, and by far more than the scatter explains.
 * A level must last two values, or three in a series of ten or more. `count` is not 0. */
LevelSegments change_points_find_segments(const double *values, size_t count, double min_step);
