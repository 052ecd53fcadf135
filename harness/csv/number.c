#include "harness/csv/number.h"

#include "harness/csv/number_x86.h"
#include "harness/util/scope.h"
#include "harness/util/simd.h"

#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <string.h>
#include <strings.h>

enum { MAX_NUMBER_BYTES = 1100, EXACT_DIGITS = 19, EXACT_POWER = 27 };
static const uint64_t EACH_BYTE = 0x0101010101010101;
static const double TENS[] = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7};
/* clang-format off */
#define EACH_FIVE(X) \
    X(1), X(5), X(25), X(125), X(625), X(3125), X(15625), X(78125), X(390625), X(1953125), X(9765625), \
    X(48828125), X(244140625), X(1220703125), X(6103515625), X(30517578125), X(152587890625), \
    X(762939453125), X(3814697265625), X(19073486328125), X(95367431640625), X(476837158203125), \
    X(2384185791015625), X(11920928955078125), X(59604644775390625), X(298023223876953125), \
    X(1490116119384765625), X(7450580596923828125)
/* clang-format on */
#define RECIPROCAL(power)                                                                                    \
    (uint64_t)((~(unsigned __int128)0 >> 1) / (UINT64_C(power) << __builtin_clzll(power)))
const uint64_t CSV_POWERS_OF_FIVE[EXACT_POWER + 1] = {EACH_FIVE(UINT64_C)};
static const uint64_t RECIPROCAL_FIVES[EXACT_POWER + 1] = {EACH_FIVE(RECIPROCAL)};

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

/* Eight bytes, in which digits have become their values. */
static inline uint64_t load_digits(const char *text) {
    uint64_t word;
    memcpy(&word, text, sizeof word);
    return word ^ EACH_BYTE * '0';
}

/* The top bit of each byte that is not a digit's value. */
static inline uint64_t find_non_digits(uint64_t word) {
    return (((word & EACH_BYTE * 0x7f) + EACH_BYTE * 0x76) | word) & EACH_BYTE * 0x80;
}

static inline uint64_t decode_eight_digits(uint64_t word) {
    word = (word * (1 + (10 << 8)) >> 8) & 0x00ff00ff00ff00ff;
    word = (word * (1 + (100 << 16)) >> 16) & 0x0000ffff0000ffff;
    return word * (1 + (10000ull << 32)) >> 32;
}

/* Appends a run of digits to `value`, which wraps if they are too many, and returns the run's end. */
static inline const char *parse_digits(const char *text, const char *end, uint64_t *value) {
    for (;; text += 8) {
        uint64_t word = load_digits(text), stops = find_non_digits(word);
        size_t count = stops ? (size_t)__builtin_ctzll(stops) / 8 : 8, left = (size_t)(end - text);
        count = count < left ? count : left;
        if (count)
            *value =
                *value * (CSV_POWERS_OF_FIVE[count] << count) + decode_eight_digits(word << (64 - 8 * count));
        if (count < 8)
            return text + count;
    }
}

static inline double make_power_of_two(int exponent) {
    uint64_t bits = (uint64_t)(1023 + exponent) << 52;
    double power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

/* digits / 10^decimal_count, rounded once. Multiplies by a reciprocal, and divides only if the product's
 * error could change the rounding. */
static inline double divide_by_power_of_ten(uint64_t digits, int decimal_count) {
    int up = __builtin_clzll(digits | 1), down = __builtin_clzll(CSV_POWERS_OF_FIVE[decimal_count]);
    int64_t quotient = (int64_t)((unsigned __int128)(digits << up) * RECIPROCAL_FIVES[decimal_count] >> 65);
    if (__builtin_expect((double)quotient != (double)(int64_t)((uint64_t)quotient + 2), 0)) {
        /* The quotient has at least 62 bits, so its lowest can stand for any remainder. */
        unsigned __int128 dividend = (unsigned __int128)(digits << up) << 62;
        uint64_t divisor = CSV_POWERS_OF_FIVE[decimal_count] << down;
        quotient = (int64_t)(dividend / divisor);
        quotient |= (uint64_t)dividend != (uint64_t)quotient * divisor;
    }
    return (double)quotient * make_power_of_two(down - up - 62 - decimal_count);
}

/* digits * 10^exponent, rounded once. */
static inline double scale_by_power_of_ten(uint64_t digits, int exponent) {
    return exponent > 0 ? (double)((unsigned __int128)digits * CSV_POWERS_OF_FIVE[exponent]) *
                              make_power_of_two(exponent)
                        : divide_by_power_of_ten(digits, -exponent);
}

static locale_t c_locale;

static void make_c_locale(void) {
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

static __attribute__((noinline)) double parse_with_strtod(const char *text, size_t size, char mark) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_c_locale);
    char copy[MAX_NUMBER_BYTES + 1];
    for (size_t i = 0; i < size; i++)
        copy[i] = (char)(text[i] == mark ? '.' : text[i]);
    copy[size] = '\0';
    return strtod_l(copy, nullptr, c_locale);
}

/* Returns the end of an exponent such as e-5, or `text` if there is none. */
static const char *parse_exponent(const char *text, const char *end, int *exponent) {
    if (end - text < 2 || (*text | 0x20) != 'e')
        return text;
    const char *first = text + 1 + (text[1] == '-' || text[1] == '+'), *digit = first;
    int value = 0;
    for (; digit < end && is_digit(*digit); digit++)
        value = value < 100000 ? value * 10 + (*digit - '0') : value;
    *exponent += text[1] == '-' ? -value : value;
    return digit > first ? digit : text;
}

/* A sign, digits around a decimal mark, and an exponent. */
static inline CsvKind parse_plain_number(CsvField field, char mark, CsvNumber *number) {
    const char *end = field.text + field.size;
    bool negative = *field.text == '-';
    const char *first = field.text + (negative | (*field.text == '+'));
    if (first >= end || field.size > MAX_NUMBER_BYTES)
        return CSV_TEXT;
    uint64_t digits = 0;
    const char *whole_end = parse_digits(first, end, &digits), *rest = whole_end;
    int count = (int)(whole_end - first), exponent = 0;
    if (rest < end && *rest == mark) {
        rest = parse_digits(rest + 1, end, &digits);
        exponent = (int)(whole_end + 1 - rest);
        count -= exponent;
    }
    if (!count || (rest < end && parse_exponent(rest, end, &exponent) < end))
        return CSV_TEXT;
    for (; count > EXACT_DIGITS && (*first == '0' || *first == mark); first++)
        count -= *first == '0';
    if (count > EXACT_DIGITS || exponent > EXACT_POWER || exponent < -EXACT_POWER) {
        number->float64 = parse_with_strtod(field.text, field.size, mark);
        return CSV_FLOAT64;
    }
    bool integer = whole_end == end && digits <= (uint64_t)INT64_MAX + negative;
    number->integer = (int64_t)(negative ? -digits : digits);
    number->float64 =
        (integer ? (double)digits : scale_by_power_of_ten(digits, exponent)) * (1 - 2 * negative);
    return integer ? CSV_INTEGER : CSV_FLOAT64;
}

static bool is_field_equal(CsvField field, const char *text) {
    return field.size == strlen(text) && memcmp(field.text, text, field.size) == 0;
}

bool csv_is_missing(CsvField field) {
    /* The markers that pandas knows. */
    static const char *const markers[] = {"NA",      "N/A",    "n/a",     "NaN",      "nan",      "-NaN",
                                          "-nan",    "null",   "NULL",    "<NA>",     "#N/A",     "#NA",
                                          "-1.#IND", "1.#IND", "1.#QNAN", "-1.#QNAN", "#N/A N/A", "None"};
    if (!field.size || field.size > 8 || !strchr("Nn-<#1", *field.text))
        return !field.size;
    for (size_t i = 0; i < COUNT_OF(markers); i++)
        if (*markers[i] == *field.text && is_field_equal(field, markers[i]))
            return true;
    return false;
}

bool csv_is_boolean(CsvField field) {
    return (field.size == 4 || field.size == 5) &&
           strncasecmp(field.text, field.size == 4 ? "true" : "false", field.size) == 0;
}

static CsvField trim_field(CsvField field) {
    while (field.size && (*field.text == ' ' || *field.text == '\t'))
        field = (CsvField){field.text + 1, field.size - 1};
    while (field.size && (field.text[field.size - 1] == ' ' || field.text[field.size - 1] == '\t'))
        field.size--;
    return field;
}

/* The length of the thousands separator at `text`, if exactly three digits follow it; else 0. */
static size_t get_group_mark_length(const char *text, const char *end, char mark) {
    const char *const marks[] = {mark == ',' ? "." : ",", "'", "\u00a0", "\u202f", "\u2009", "\u2019"};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        size_t length = strlen(marks[i]);
        const char *group = text + length;
        if (end - group >= 3 && memcmp(text, marks[i], length) == 0 && is_digit(group[0]) &&
            is_digit(group[1]) && is_digit(group[2]) && (group + 3 == end || !is_digit(group[3])))
            return length;
    }
    return 0;
}

/* Also takes a typographic minus and thousands separators, as spreadsheets write them. */
static CsvKind parse_formatted_number(CsvField field, char mark, CsvNumber *number) {
    if (!field.size || field.size > MAX_NUMBER_BYTES)
        return CSV_TEXT;
    char plain[MAX_NUMBER_BYTES + 8], *out = plain;
    const char *text = field.text, *end = text + field.size;
    bool typographic = field.size > 3 && memcmp(text, "\u2212", 3) == 0;
    if (typographic || *text == '-' || *text == '+') {
        *out++ = (char)(typographic ? '-' : *text);
        text += typographic ? 3 : 1;
    }
    const char *first = text;
    while (text < end && is_digit(*text))
        *out++ = *text++;
    if (text > first && text - first <= 3 && *first != '0')
        for (size_t length; (length = get_group_mark_length(text, end, mark)); text += length + 3)
            out = mempcpy(out, text + length, 3);
    out = mempcpy(out, text, (size_t)(end - text));
    memset(out, 0, 8);
    return parse_plain_number((CsvField){plain, (size_t)(out - plain)}, mark, number);
}

static __attribute__((noinline)) CsvKind parse_general_number(CsvField field, char decimal,
                                                              CsvNumber *number) {
    *number = (CsvNumber){.float64 = NAN};
    field = trim_field(field);
    if (csv_is_missing(field))
        return CSV_MISSING;
    size_t sign = *field.text == '-' || *field.text == '+', letters = field.size - sign;
    if ((letters == 3 || letters == 8) && strncasecmp(field.text + sign, "infinity", letters) == 0) {
        number->float64 = *field.text == '-' ? -INFINITY : INFINITY;
        return CSV_FLOAT64;
    }
    bool has_comma = memchr(field.text, ',', field.size);
    bool is_ambiguous =
        decimal == CSV_BOTH_MARKS ? has_comma || memchr(field.text, '.', field.size) : !decimal && has_comma;
    if (is_ambiguous && !csv_infer_decimal_mark(field))
        return parse_formatted_number(field, ',', &(CsvNumber){}) == CSV_TEXT ? CSV_TEXT : CSV_AMBIGUOUS;
    CsvKind kind = parse_formatted_number(field, decimal == ',' ? ',' : '.', number);
    /* Points alone never group thousands unless the file says so: 192.168.100.200 is text. */
    if (kind == CSV_TEXT && (has_comma || decimal == ','))
        kind = parse_formatted_number(field, decimal == ',' ? '.' : ',', number);
    return kind;
}

/* Most numbers fit in one word, and take no branch that depends on their sign or length. */
static inline CsvKind parse_short_number(CsvField field, char mark, CsvNumber *number) {
    size_t negative = *field.text == '-', size = field.size - negative;
    if (size - 1 >= 8)
        return parse_plain_number(field, mark, number);
    uint64_t word = load_digits(field.text + negative) << (64 - 8 * size), others = find_non_digits(word);
    if (!others) {
        int64_t digits = (int64_t)decode_eight_digits(word), sign = 1 - 2 * (int64_t)negative;
        *number = (CsvNumber){(double)digits * (double)sign, digits * sign};
        return CSV_INTEGER;
    }
    int shift = __builtin_ctzll(others) - 7;
    if ((others & (others - 1)) || size == 1 || (char)(word >> shift ^ '0') != mark)
        return parse_plain_number(field, mark, number);
    uint64_t whole = word & ((1ull << shift) - 1), fraction = word & ~0xffull << shift;
    number->float64 = (double)(int64_t)decode_eight_digits(whole << 8 | fraction) / TENS[7 - shift / 8] *
                      (double)(1 - 2 * (int64_t)negative);
    return CSV_FLOAT64;
}

/* The decimal mark that the fast parser accepts. NUL matches no field. */
static char get_unambiguous_mark(char decimal) {
    return (char)(decimal == CSV_BOTH_MARKS ? '\0' : decimal == ',' ? ',' : '.');
}

CsvKind csv_parse_number(CsvField field, char decimal, CsvNumber *number) {
    CsvKind kind = parse_short_number(field, get_unambiguous_mark(decimal), number);
    return kind == CSV_TEXT ? parse_general_number(field, decimal, number) : kind;
}

/* Parses from `done` up to `end`, and returns where it stopped. */
static __attribute__((flatten)) size_t parse_rows(CsvCells cells, size_t done, size_t end, char mark,
                                                  double *values) {
    for (; done < end; done++) {
        CsvField field = csv_get_raw_field(cells.scanner, cells.rows[done] + cells.column);
        CsvNumber number = {.float64 = NAN};
        if (field.size && parse_short_number(field, mark, &number) == CSV_TEXT)
            break;
        values[done] = number.float64;
    }
    return done;
}

size_t csv_parse_float64_column(const CsvScanner *scanner, size_t column, size_t row, char decimal,
                                double *values) {
    CsvCells cells = {scanner, column, scanner->rows.items + row, scanner->rows.count - row};
    char mark = get_unambiguous_mark(decimal);
    size_t done = 0;
#ifdef __x86_64__
    /* After each rejection by the vector parser, as in a column of exponents, the scalar run doubles. */
    for (size_t scalar_rows = 1; simd_get_level() >= SIMD_AVX512 && done + scalar_rows < cells.count;) {
        size_t run = csv_parse_float64_avx512(
            &(CsvCells){scanner, column, cells.rows + done, cells.count - done}, mark, values + done);
        size_t end = done + run + scalar_rows < cells.count ? done + run + scalar_rows : cells.count;
        done = parse_rows(cells, done + run, end, mark, values);
        if (done < end)
            return done;
        scalar_rows = run ? 1 : 2 * scalar_rows;
    }
#endif
    return parse_rows(cells, done, cells.count, mark, values);
}

char csv_infer_decimal_mark(CsvField field) {
    CsvNumber number;
    bool point = parse_formatted_number(trim_field(field), '.', &number) != CSV_TEXT;
    if (parse_formatted_number(trim_field(field), ',', &number) == CSV_TEXT)
        return point ? '.' : 0;
    return !point && memchr(field.text, ',', field.size) ? ',' : 0;
}

bool csv_is_likely_point_grouped(CsvField field) {
    field = trim_field(field);
    return memchr(field.text, '.', field.size) && field.text[field.size - 1] == '0' &&
           csv_parse_number(field, CSV_BOTH_MARKS, &(CsvNumber){}) == CSV_AMBIGUOUS;
}

Status csv_report_bad_field(const CsvFile *file, size_t line, size_t column, CsvField field,
                            const char *problem) {
    size_t shown = field.size < 60 ? field.size : 60;
    while (shown && shown < field.size && (field.text[shown] & 0xc0) == 0x80)
        shown--;
    return FAILURE(STATUS_BAD_INPUT, "%s line %zu, column %s: \"%.*s\" %s", file->path, line,
                   file->names.items[column], (int)shown, field.text, problem);
}

Status csv_report_non_number(const CsvFile *file, size_t line, size_t column, CsvField field, CsvKind kind) {
    AUTO_FREE char *problem =
        kind == CSV_AMBIGUOUS
            ? text_format("may have a decimal %s or a thousands separator; name the decimal mark "
                          "with --decimal point or --decimal comma",
                          memchr(field.text, ',', field.size) ? "comma" : "point")
            : text_copy("is not a number; correct it or leave it empty");
    return csv_report_bad_field(file, line, column, field, problem);
}
