/* Comparing and describing single values. Equal numbers are equal whatever their type, and missing equals
 * missing, as labels need. */
#pragma once

#include "apps/dataframe/mpimeter_frame.h"

#include "harness/util/random.h"

#include <math.h>
#include <string.h>

static inline mmf_value value_from_float64(double float64) {
    return isnan(float64) ? (mmf_value){} : (mmf_value){.type = MMF_FLOAT64, .real = float64};
}

/* Turns a NaN into a missing value. */
static inline mmf_value value_normalize(mmf_value value) {
    return value.type == MMF_FLOAT64 ? value_from_float64(value.real) : value;
}

static inline double value_to_float64(mmf_value value) {
    return value.type == MMF_FLOAT64 ? value.real : value.type == MMF_INT64 ? (double)value.integer : NAN;
}

/* A value in the layout of `bytes` and `offsets`, where a number takes eight bytes. */
static inline mmf_value value_decode(mmf_type type, const char *bytes, const uint64_t *offset) {
    mmf_value value = {.type = type};
    if (type == MMF_STRING)
        return (mmf_value){.type = type, .text = bytes + offset[0], .size = offset[1] - offset[0]};
    if (type != MMF_MISSING)
        memcpy(&value.integer, bytes + offset[0], sizeof value.integer);
    return value;
}

static inline mmf_value array_get_value(const mmf_array *array, size_t position) {
    if (position >= array->length)
        return (mmf_value){};
    if (array->reals)
        return value_from_float64(array->reals[position]);
    if (array->integers)
        return (mmf_value){.type = MMF_INT64, .integer = array->integers[position]};
    if (array->offsets)
        return value_decode(array->types ? array->types[position] : MMF_STRING, array->bytes,
                            array->offsets + position);
    if (array->strings)
        return mmf_string(array->strings[position]);
    return array->values ? value_normalize(array->values[position]) : (mmf_value){};
}

static inline bool type_is_numeric(mmf_type type) {
    return type == MMF_INT64 || type == MMF_FLOAT64;
}

/* Converts a float64 that equals an int64 to that integer. */
mmf_value value_canonicalize(mmf_value value);
int value_compare_any(mmf_value a, mmf_value b);
uint64_t value_hash_any(mmf_value value);

/* Numbers come before strings, and missing values last. */
static inline int value_compare(mmf_value a, mmf_value b) {
    return a.type == MMF_INT64 && b.type == MMF_INT64 ? (a.integer > b.integer) - (a.integer < b.integer)
                                                      : value_compare_any(a, b);
}

/* A bijection, so equal hashes imply equal integers. */
static inline uint64_t hash_int64(int64_t word) {
    return random_generate(&(Random){(uint64_t)word});
}

static inline uint64_t value_hash(mmf_value value) {
    return value.type == MMF_INT64 ? hash_int64(value.integer) : value_hash_any(value);
}

typedef struct {
    char text[96];
} ValueDescription;

/* Formats `value` for an error message. */
ValueDescription value_describe(mmf_value value);
