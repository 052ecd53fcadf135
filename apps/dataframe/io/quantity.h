/* Numbers that are typed with a unit, such as 12 kg, -$5 or 40%. */
#pragma once

#include "harness/csv/number.h"

/* What stands on each side of the digits, without spaces. {0} is no unit. */
typedef struct {
    char before[8], after[16];
} Unit;

static inline bool unit_is_set(const Unit *unit) {
    return *unit->before || *unit->after;
}

/* {0} unless the field is one number with a currency before it, a unit after it, or both. */
Unit quantity_parse_unit(CsvField field);
/* As csv_parse_number, but any number that lacks this unit is text. Sets *digits to the number as it is
 * written. */
CsvKind quantity_parse_number(CsvField field, const Unit *unit, char decimal, CsvNumber *number,
                              CsvField *digits);
