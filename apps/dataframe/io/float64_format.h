/* Formats float64 values. */
#pragma once

enum { FLOAT64_TEXT_BYTES = 340 };

/* Writes `decimals` places, or for 0 enough digits to round-trip, and returns the end. Requires
 * FLOAT64_TEXT_BYTES at `out`, and the C locale. */
char *float64_format(char *out, double float64, int decimals);
