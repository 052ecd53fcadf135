#include "apps/dataframe/io/quantity.h"

#include <string.h>
#include <utf8proc.h>

typedef struct {
    CsvField before, digits, after;
    bool negative; /* by a sign before the currency */
} QuantityParts;

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static CsvField make_field(const char *start, const char *end) {
    return (CsvField){start, (size_t)(end - start)};
}

/* Advances *cursor past `word` if it matches there. */
static bool consume_token(const char **cursor, const char *end, const char *word) {
    size_t size = strlen(word);
    bool found = (size_t)(end - *cursor) >= size && memcmp(*cursor, word, size) == 0;
    *cursor += found ? size : 0;
    return found;
}

static bool consume_minus(const char **cursor, const char *end) {
    return consume_token(cursor, end, "-") || consume_token(cursor, end, "\u2212");
}

static const char *skip_spaces(const char *cursor, const char *end) {
    while (consume_token(&cursor, end, " ") || consume_token(&cursor, end, "\u00a0") ||
           consume_token(&cursor, end, "\u202f") || consume_token(&cursor, end, "\u2009"))
        continue;
    return cursor;
}

/* Other letters before a number make a name, such as Q1 or SKU 12. */
static const char *skip_currency(const char *start, const char *end) {
    static const char *const codes[] = {"USD", "EUR", "GBP", "CHF", "JPY", "CNY", "INR", "CAD", "AUD"};
    const char *cursor = start;
    while (cursor < end && cursor < start + 3 && *cursor >= 'A' && *cursor <= 'Z') /* as in US$ */
        cursor++;
    int32_t code;
    ssize_t length = utf8proc_iterate((const uint8_t *)cursor, end - cursor, &code);
    if (length > 0 && utf8proc_category(code) == UTF8PROC_CATEGORY_SC)
        return cursor + length;
    for (size_t i = 0; i < COUNT_OF(codes) && cursor == start + 3; i++)
        if (memcmp(start, codes[i], 3) == 0)
            return cursor;
    return start;
}

/* Skips digits joined by marks, spaces or an exponent. csv_parse_number validates them. */
static const char *skip_digits(const char *cursor, const char *end) {
    for (const char *next = cursor; next < end;) {
        if (is_digit(*next)) {
            cursor = ++next;
            continue;
        }
        if (next > cursor)
            break;
        if (consume_token(&next, end, "e") || consume_token(&next, end, "E"))
            next += next < end && (*next == '-' || *next == '+');
        else if (strchr(".,'", *next))
            next++;
        else if (!consume_token(&next, end, "\u2019"))
            next = skip_spaces(next, end);
        if (next == cursor)
            break;
    }
    return cursor;
}

static QuantityParts split_quantity(CsvField field) {
    const char *end = field.text + field.size, *start = skip_spaces(field.text, end), *cursor = start;
    while (end > start && end[-1] == ' ')
        end--;
    bool negative = consume_minus(&cursor, end);
    QuantityParts parts = {.before = make_field(cursor, skip_currency(cursor, end))};
    if (parts.before.size) {
        parts.negative = negative;
        cursor = start = skip_spaces(cursor + parts.before.size, end);
        negative = negative || consume_minus(&cursor, end);
    }
    cursor = skip_digits(cursor + (!negative && cursor < end && *cursor == '+'), end);
    parts.digits = make_field(start, cursor);
    parts.after = make_field(skip_spaces(cursor, end), end);
    return parts;
}

/* A power may end a unit, as in m2. Any other digit makes a date, a range or a code. */
static bool is_valid_unit(CsvField text) {
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.text[i];
        bool letter = byte & 0x80 || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
        bool power = i && i + 1 == text.size && (byte == '2' || byte == '3') && text.text[i - 1] != '/';
        if (!letter && !power && !strchr(i ? "%$/ .^" : "%$/", byte))
            return false;
    }
    return true;
}

Unit quantity_parse_unit(CsvField field) {
    QuantityParts parts = split_quantity(field);
    Unit unit = {};
    CsvKind kind = csv_parse_number(parts.digits, 0, &(CsvNumber){});
    if (kind != CSV_TEXT && kind != CSV_MISSING && parts.after.size < sizeof unit.after &&
        is_valid_unit(parts.after)) {
        memcpy(unit.before, parts.before.text, parts.before.size);
        memcpy(unit.after, parts.after.text, parts.after.size);
    }
    return unit;
}

/* "day" is "days", but "m" is not "ms". */
static bool is_same_unit(CsvField text, const char *unit) {
    size_t size = strlen(unit), shared = size < text.size ? size : text.size;
    if (memcmp(text.text, unit, shared) != 0)
        return false;
    return size == text.size || (shared >= 3 && size + text.size == 2 * shared + 1 &&
                                 (size > shared ? unit : text.text)[shared] == 's');
}

CsvKind quantity_parse_number(CsvField field, const Unit *unit, char decimal, CsvNumber *number,
                              CsvField *digits) {
    QuantityParts parts = split_quantity(field);
    *digits = parts.digits;
    if (!parts.digits.size || !is_same_unit(parts.before, unit->before) ||
        !is_same_unit(parts.after, unit->after))
        return csv_parse_number(field, decimal, number) == CSV_MISSING ? CSV_MISSING : CSV_TEXT;
    CsvKind kind = csv_parse_number(parts.digits, decimal, number);
    if (parts.negative)
        *number = (CsvNumber){-number->float64, -number->integer};
    return kind;
}
