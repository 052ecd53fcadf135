/* For the functions that the library itself offers to mmf_apply. */
#pragma once

#include "apps/dataframe/core/column.h"

struct mmf_output {
    Column *column; /* filled through column_add */
};
