#include "apps/dataframe/core/value.h"

#include "harness/util/error.h"

#include <stdio.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

const char *mmf_message(void) {
    return error_get_message();
}

mmf_value mmf_integer(int64_t integer) {
    return (mmf_value){.type = MMF_INT64, .integer = integer};
}

mmf_value mmf_real(double float64) {
    return value_from_float64(float64);
}

mmf_value mmf_string(const char *text) {
    return text ? mmf_text(text, strlen(text)) : (mmf_value){};
}

mmf_value mmf_text(const char *text, size_t size) {
    return (mmf_value){.type = MMF_STRING, .text = size ? text : "", .size = size};
}

double mmf_number(mmf_value value) {
    return value_to_float64(value);
}

mmf_array mmf_reals(const double *float64s, size_t length) {
    return (mmf_array){.type = MMF_FLOAT64, .length = length, .reals = float64s};
}

mmf_array mmf_integers(const int64_t *integers, size_t length) {
    return (mmf_array){.type = MMF_INT64, .length = length, .integers = integers};
}

mmf_array mmf_strings(const char *const *strings, size_t length) {
    return (mmf_array){.type = MMF_STRING, .length = length, .strings = strings};
}

mmf_array mmf_texts(const char *bytes, const uint64_t *offsets, size_t length) {
    return (mmf_array){.type = MMF_STRING, .length = length, .bytes = bytes ? bytes : "", .offsets = offsets};
}

mmf_array mmf_values(const mmf_value *values, size_t length) {
    return (mmf_array){.type = MMF_MIXED, .length = length, .values = values};
}

mmf_value mmf_at(const mmf_array *array, size_t position) {
    return array_get_value(array, position);
}

mmf_value value_canonicalize(mmf_value value) {
    bool is_integral = value.type == MMF_FLOAT64 && value.real >= -0x1p63 && value.real < 0x1p63 &&
                       value.real == (double)(int64_t)value.real;
    return is_integral ? mmf_integer((int64_t)value.real) : value;
}

static int get_type_order(mmf_type type) {
    return type == MMF_MISSING ? 2 : type == MMF_STRING;
}

int value_compare_any(mmf_value a, mmf_value b) {
    if (a.type == MMF_STRING && b.type == MMF_STRING) {
        int order = memcmp(a.text, b.text, a.size < b.size ? a.size : b.size);
        return order ? order : (a.size > b.size) - (a.size < b.size);
    }
    if (!type_is_numeric(a.type) || !type_is_numeric(b.type))
        return get_type_order(a.type) - get_type_order(b.type);
    a = value_canonicalize(a);
    b = value_canonicalize(b);
    if (a.type == MMF_INT64 && b.type == MMF_INT64)
        return (a.integer > b.integer) - (a.integer < b.integer);
    double x = value_to_float64(a), y = value_to_float64(b);
    if (x == y && a.type != b.type) /* The largest integers round up to 2^63. */
        return a.type == MMF_INT64 ? -1 : 1;
    return (x > y) - (x < y);
}

uint64_t value_hash_any(mmf_value value) {
    if (value.type == MMF_STRING)
        return XXH3_64bits(value.text, value.size);
    return value.type == MMF_MISSING ? 0 : hash_int64(value_canonicalize(value).integer);
}

ValueDescription value_describe(mmf_value value) {
    ValueDescription description = {"(missing)"};
    if (value.type == MMF_STRING) {
        size_t shown = value.size < 80 ? value.size : 80;
        while (shown && shown < value.size && (value.text[shown] & 0xc0) == 0x80)
            shown--;
        snprintf(description.text, sizeof description.text, "\"%.*s\"", (int)shown, value.text);
    } else if (value.type == MMF_INT64) {
        snprintf(description.text, sizeof description.text, "%lld", (long long)value.integer);
    } else if (value.type == MMF_FLOAT64) {
        snprintf(description.text, sizeof description.text, "%.15g", value.real);
    }
    return description;
}
