#pragma once

#include "apps/dataframe/core/column.h"

/* Some rows of the result of value_counts. */
typedef struct {
    Column *values, *counts;
} ValueCounts;
