/* Formats the fields of output rows. Each function writes at `out`, and returns the end of what it
 * wrote. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { FIELD_MAX_EXPANSION = 4, FIELD_NUMBER_BYTES = 32 };

/* A document's name or a value. UTF-8 without a tab, line feed or carriage return is written as it is,
 * backslashes included. Anything else would break the row, so it is written with the escapes \t, \n, \r, \\
 * and \xNN. Writes up to FIELD_MAX_EXPANSION * size bytes. */
char *field_write_text(char *out, const char *text, size_t size);

/* The eight digits of a value below 10^8, as the numbers 0 to 9, with the first in the lowest byte. Or them
 * with FIELD_ZEROS to get text. */
constexpr uint64_t FIELD_ZEROS = 0x3030303030303030;
static inline uint64_t field_encode_eight_digits(uint64_t value) {
    uint64_t fours = value / 10000 | value % 10000 << 32, hundreds = (fours * 10486 >> 20) & 0x7f0000007f;
    uint64_t pairs = hundreds | (fours - 100 * hundreds) << 16, tens = (pairs * 103 >> 10) & 0xf000f000f000f;
    return tens | (pairs - 10 * tens) << 8;
}

/* These write up to FIELD_NUMBER_BYTES bytes. */
char *field_write_integer(char *out, uint64_t value);
/* What "%.6f" gives in the C locale, for a value whose magnitude is below 2^63. */
char *field_write_decimal(char *out, double value);
