#include "harness/model/utf8.h"

#include <stdio.h>
#include <utf8proc.h>

char *text_escape_invalid_utf8(const char *text) {
    if (utf8proc_decompose((const utf8proc_uint8_t *)text, 0, nullptr, 0, UTF8PROC_NULLTERM) >= 0)
        return text_copy(text);
    Bytes escaped = {};
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
        char piece[8];
        bytes_append(&escaped, piece,
                     (size_t)snprintf(piece, sizeof piece, *byte < 128 ? "%c" : "\\x%02x", *byte));
    }
    PUSH(&escaped, '\0');
    return escaped.items;
}
