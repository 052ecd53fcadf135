#include "apps/dataframe/io/float64_format.h"

#include "apps/lib/io/fields.h"
#include "harness/csv/number.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* The power of ten of the first digit, for a magnitude from 1e-4 up to 1e15. */
static inline int get_decimal_exponent(double magnitude, int binary_exponent) {
    static const double powers[] = {1e-4, 1e-3, 1e-2, 1e-1, 1e0,  1e1,  1e2,  1e3,  1e4,  1e5,
                                    1e6,  1e7,  1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    int lower_bound = binary_exponent * 78913 >> 18; /* 78913 / 2^18 is log10(2) */
    return lower_bound + (magnitude >= powers[lower_bound + 5]);
}

/* A fixed-point number with `shift` fraction bits, and the largest error with which it still round-trips. */
typedef struct {
    uint64_t whole, fraction, tolerance;
    int shift;
} FixedPoint;

/* The nearest multiple of `unit` if it is within the tolerance, else `fallback`. */
static inline uint64_t round_within_tolerance(FixedPoint number, uint64_t unit, uint64_t fallback) {
    uint64_t excess = number.whole % unit, below = excess << number.shift | number.fraction;
    uint64_t above = (unit << number.shift) - below, distance = above <= below ? above : below;
    uint64_t nearest = number.whole - excess + (above <= below) * unit;
    return fallback ^ ((fallback ^ nearest) & -(uint64_t)(distance <= number.tolerance));
}

/* 17 digits, of which the last one or two are zeros if the magnitude then still reads back the same. */
static inline uint64_t compute_round_trip_digits(double magnitude, int *exponent) {
    const uint64_t leading_bit = 1ull << 52;
    uint64_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    int binary = (int)(bits >> 52) - 1023,
        decimal_count = 16 - (*exponent = get_decimal_exponent(magnitude, binary));
    /* Times 2^shift and 10^places, the magnitude is `exact`, and its neighbours are `fives` away. */
    int shift = 52 - binary - decimal_count;
    uint64_t mantissa = bits % leading_bit + leading_bit, fives = CSV_POWERS_OF_FIVE[decimal_count];
    unsigned __int128 exact = (unsigned __int128)mantissa * fives;
    FixedPoint number = {(uint64_t)(exact >> (shift & 63)), (uint64_t)exact & ((1ull << shift) - 1),
                         fives >> (1 + (mantissa == leading_bit)), shift};
    return round_within_tolerance(
        number, 100, round_within_tolerance(number, 10, number.whole + (number.fraction >> (shift - 1))));
}

static __attribute__((noinline)) char *write_with_snprintf(char *out, double float64) {
    int size = 0;
    for (int digits = 15; digits <= 17 && (!size || strtod(out, nullptr) != float64); digits++)
        size = snprintf(out, FLOAT64_TEXT_BYTES, "%.*g", digits, float64);
    return strpbrk(out, ".en") ? out + size : mempcpy(out + size, ".0", 2);
}

/* Takes no branch that depends on the sign, the size or the number of digits. */
static inline char *write_shortest_digits(char *out, double float64) {
    enum { GROUP = 100000000 };
    if (float64 != 0 && (fabs(float64) >= 1e15 || fabs(float64) < 1e-4))
        return write_with_snprintf(out, float64);
    *out = '-';
    out += signbit(float64) != 0;
    memcpy(out, "0.00000", 8);
    if (float64 == 0)
        return out + 3;
    int exponent;
    uint64_t digits = compute_round_trip_digits(fabs(float64), &exponent), first_nine = digits / GROUP;
    uint64_t middle = field_encode_eight_digits(first_nine % GROUP),
             last = field_encode_eight_digits(digits % GROUP);
    int zeros = last ? __builtin_clzll(last) / 8 : middle ? 8 + __builtin_clzll(middle) / 8 : 16;
    unsigned __int128 rest = (unsigned __int128)(last | FIELD_ZEROS) << 64 | middle | FIELD_ZEROS;
    int below_one = exponent < 0, whole = exponent * !below_one;
    char *first = out + (ptrdiff_t)(1 - exponent) * below_one;
    *first = (char)('0' + first_nine / GROUP);
    memcpy(first + 1, &rest, sizeof rest);
    rest >>= 8 * whole;
    memcpy(first + 1 + whole + !below_one, &rest, sizeof rest);
    out[1 + whole] = '.';
    return first + !below_one + (17 - zeros > exponent + 2 ? 17 - zeros : exponent + 2);
}

char *float64_format(char *out, double float64, int decimals) {
    if (!decimals)
        return write_shortest_digits(out, float64);
    if (decimals == 6 && fabs(float64) < 0x1p62)
        return field_write_decimal(out, float64);
    return out + snprintf(out, FLOAT64_TEXT_BYTES, "%.*f", decimals, float64);
}
