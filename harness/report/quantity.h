/* Numbers with their units and intervals, formatted for display. */
#pragma once

#include "harness/analysis/estimate.h"
#include "harness/util/units.h"

typedef enum {
    UNIT_NONE,    /* 0.0421 */
    UNIT_COUNT,   /* 256 */
    UNIT_SECONDS, /* 1.23 µs */
    UNIT_BYTES,   /* 4 KiB */
    UNIT_RATE,    /* bytes a second: 118 MB/s */
    UNIT_RATIO,   /* 20.09× */
    UNIT_PERCENT, /* a fraction: 62.8% */
} Unit;

/* The unit of the bare number in CSV and JSON: "s", "B", "B/s" or "". */
const char *unit_get_symbol(Unit unit);
Unit unit_parse_symbol(const char *symbol);

Formatted format_quantity(double value, Unit unit);

typedef struct {
    char text[128];
} FormattedEstimate;

/* "[1.20, 1.31]", in the unit that the value is shown in; "" if there is no interval. */
FormattedEstimate format_interval(Estimate estimate, Unit unit);
/* "1.23 µs [1.20, 1.31]". */
FormattedEstimate format_estimate(Estimate estimate, Unit unit);
