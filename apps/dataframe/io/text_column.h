/* Columns of strings that stand for types that a frame lacks: booleans, and integers too long for float64. */
#pragma once

#include "apps/dataframe/core/column.h"

enum {
    TEXT_MISSING = 1 << 0,
    TEXT_BOOLEAN = 1 << 1,
    TEXT_SHORT_INTEGER = 1 << 2,
    TEXT_LONG_INTEGER = 1 << 3, /* 2^53 or more in magnitude */
    TEXT_OTHER = 1 << 4,
};

/* The TEXT_ bits of this rank's values, up to the first that is TEXT_OTHER. */
uint8_t text_column_classify(const Column *column);
/* A new float64 column from one without TEXT_OTHER. True is 1. */
Column *text_column_parse(const Column *column);

static inline bool text_column_has_long_integers(uint8_t content) {
    return (content & ~(TEXT_MISSING | TEXT_SHORT_INTEGER)) == TEXT_LONG_INTEGER;
}
