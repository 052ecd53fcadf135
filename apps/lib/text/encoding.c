#include "apps/lib/text/encoding.h"

#include "harness/util/memory.h"

#include <stdint.h>

typedef struct {
    const char *name;
    size_t unit_size;
    bool is_big_endian;
    uint32_t max_unit; /* for UTF-16, the last whose high byte is a control character */
} WideEncoding;

static const WideEncoding ENCODINGS[] = {{"UTF-32LE", 4, false, 0x10ffff},
                                         {"UTF-32BE", 4, true, 0x10ffff},
                                         {"UTF-16LE", 2, false, 0x1fff},
                                         {"UTF-16BE", 2, true, 0x1fff}};

/* Tabs, line ends and form feeds are ordinary in UTF-8 text. */
static bool is_unusual_control(uint8_t byte) {
    return (byte < ' ') & ((uint8_t)(byte - '\t') > '\r' - '\t');
}

/* This runs for every document, and is written so that it vectorizes. */
static bool has_unusual_control(const uint8_t *bytes, size_t size) {
    uint8_t found = 0;
#pragma omp simd reduction(| : found)
    for (size_t i = 0; i < size; i++)
        found |= is_unusual_control(bytes[i]);
    return found;
}

/* UTF-8 may contain NUL as a separator or as padding, so this needs two thirds of the non-zero code units to
 * be in range, and one of them to have an unusual control character above its low byte. */
static bool matches_encoding(const WideEncoding *encoding, const uint8_t *bytes, size_t size) {
    size_t unit_count = 0, in_range_count = 0;
    bool has_evidence = false;
    for (size_t at = 0; at + encoding->unit_size <= size; at += encoding->unit_size) {
        uint32_t unit = 0;
        for (size_t i = 0; i < encoding->unit_size; i++)
            unit = unit << 8 | bytes[at + (encoding->is_big_endian ? i : encoding->unit_size - 1 - i)];
        bool in_range = unit && unit <= encoding->max_unit;
        unit_count += unit != 0;
        in_range_count += in_range;
        has_evidence |= in_range && (encoding->unit_size == 4 || is_unusual_control((uint8_t)(unit >> 8)));
    }
    return has_evidence && in_range_count >= 2 && 3 * in_range_count >= 2 * unit_count;
}

const char *encoding_detect_wide(const char *start, size_t size) {
    const uint8_t *bytes = (const uint8_t *)start;
    size = size < ENCODING_SAMPLE_BYTES ? size : ENCODING_SAMPLE_BYTES;
    if (!has_unusual_control(bytes, size))
        return nullptr;
    for (size_t i = 0; i < COUNT_OF(ENCODINGS); i++)
        if (matches_encoding(&ENCODINGS[i], bytes, size))
            return ENCODINGS[i].name;
    return nullptr;
}
