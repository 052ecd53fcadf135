#include "harness/report/text_layout.h"

#include <utf8proc.h>

CodePoint text_read_code_point(const char **text) {
    CodePoint code;
    utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)*text, -1, &code);
    *text += size > 0 ? size : 1;
    if (size <= 0 || code == 0xFFFE || code == 0xFFFF)
        return 0xFFFD;
    return utf8proc_category(code) == UTF8PROC_CATEGORY_CC ? ' ' : code;
}

static size_t read_character_width(const char **text) {
    return (size_t)utf8proc_charwidth(text_read_code_point(text));
}

size_t text_measure_width(const char *text) {
    size_t width = 0;
    while (*text)
        width += read_character_width(&text);
    return width;
}

char *text_wrap(const char *text, size_t width) {
    char *copy = text_copy(text), *space = nullptr;
    size_t line = 0, word = 0;
    for (const char *at = copy; *at;) {
        bool gap = *at == ' ' || *at == '\n';
        if (gap) {
            space = copy + (at - copy);
            *space = ' ';
        }
        size_t columns = read_character_width(&at);
        word = gap ? 0 : word + columns;
        line += columns;
        if (line > width && space) {
            *space = '\n';
            space = nullptr;
            line = word;
        }
    }
    return copy;
}

char *text_shorten(const char *text, size_t width) {
    size_t left = text_measure_width(text), kept = 0;
    if (left <= width)
        return text_copy(text);
    const char *head_end = text;
    while (*head_end && kept + 2 < width / 2)
        kept += read_character_width(&head_end);
    const char *tail = head_end;
    for (left -= kept; *tail && kept + 1 + left > width;)
        left -= read_character_width(&tail);
    return text_format("%.*s…%s", (int)(head_end - text), text, tail);
}
