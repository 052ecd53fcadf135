#include "apps/lib/io/fields.h"

#include <math.h>
#include <string.h>
#include <utf8proc.h>

/* The size of the character at `text`, or 0 if it needs an escape. */
static size_t get_unescaped_size(const char *text, size_t left) {
    if ((unsigned char)*text < 0x80)
        return *text != '\t' && *text != '\n' && *text != '\r';
    utf8proc_int32_t code;
    utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)left, &code);
    return size > 0 ? (size_t)size : 0;
}

static char *write_escape(char *out, char byte) {
    static const char named[] = "\t\n\r\\", letters[] = "tnr\\", digits[] = "0123456789abcdef";
    const char *name = memchr(named, byte, sizeof named - 1);
    *out++ = '\\';
    if (name) {
        *out++ = letters[name - named];
    } else {
        *out++ = 'x';
        *out++ = digits[(unsigned char)byte >> 4];
        *out++ = digits[byte & 15];
    }
    return out;
}

/* The length of the leading 8-byte words of `text` that contain only printable ASCII. */
static size_t measure_printable_prefix(const char *text, size_t size) {
    const uint64_t low_bits = 0x0101010101010101;
    size_t at = 0;
    for (uint64_t word; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, text + at, sizeof word);
        if (((word - low_bits * ' ') | word) & low_bits * 0x80)
            break;
    }
    return at;
}

char *field_write_text(char *out, const char *text, size_t size) {
    size_t at = measure_printable_prefix(text, size), step;
    while (at < size && (step = get_unescaped_size(text + at, size - at)))
        at += step;
    if (at == size)
        return mempcpy(out, text, size);
    for (at = 0; at < size; at += step ? step : 1) {
        step = text[at] == '\\' ? 0 : get_unescaped_size(text + at, size - at);
        out = step ? mempcpy(out, text + at, step) : write_escape(out, text[at]);
    }
    return out;
}

/* Writes eight bytes, and keeps the last `count` of the digits. */
static char *write_digits(char *out, uint64_t digits, int count) {
    digits = (digits | FIELD_ZEROS) >> (64 - 8 * count);
    memcpy(out, &digits, sizeof digits);
    return out + count;
}

char *field_write_integer(char *out, uint64_t value) {
    enum { GROUP = 100000000 };
    if (value >= GROUP)
        return write_digits(field_write_integer(out, value / GROUP), field_encode_eight_digits(value % GROUP),
                            8);
    uint64_t digits = field_encode_eight_digits(value);
    return write_digits(out, digits, 8 - __builtin_ctzll(digits | 1ull << 56) / 8);
}

char *field_write_decimal(char *out, double value) {
    enum { DECIMALS = 6, SCALE = 1000000 };
    if (signbit(value))
        *out++ = '-';
    value = fabs(value);
    uint64_t whole = (uint64_t)value;
    double fraction = value - (double)whole, scaled = fraction * SCALE;
    uint32_t decimals = (uint32_t)scaled;
    double past_half = scaled - decimals - 0.5;
    if (past_half == 0) /* the product was rounded, so its rounding error breaks the tie */
        past_half = fma(fraction, SCALE, -scaled);
    decimals += past_half > 0 || (past_half == 0 && decimals % 2);
    out = field_write_integer(out, whole + decimals / SCALE);
    *out++ = '.';
    return write_digits(out, field_encode_eight_digits(decimals), DECIMALS);
}
