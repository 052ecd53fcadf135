#include "harness/util/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

char *text_format_list(const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(nullptr, 0, format, again) + 1;
    va_end(again);
    char *text = memory_allocate(size, 1);
    vsnprintf(text, size, format, arguments);
    return text;
}

char *text_format(const char *format, ...) {
    return TEXT_FROM_ARGUMENTS(format);
}

char *text_copy(const char *text) {
    size_t size = strlen(text) + 1;
    return memcpy(memory_reallocate(nullptr, size, 1), text, size);
}

bool text_equals(const char *a, const char *b) {
    return a == b || (a && b && strcmp(a, b) == 0);
}

bool text_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

void text_strip_formatting(char *text) {
    char *out = text;
    while (*text) {
        size_t code = text_starts_with(text, "\033[") ? 2 + strspn(text + 2, "0123456789;") : 0;
        if (code && text[code] == 'm') {
            text += code + 1;
        } else if (text_starts_with(text, "\u00a0")) {
            text += strlen("\u00a0");
            *out++ = ' ';
        } else {
            *out++ = *text++;
        }
    }
    *out = '\0';
}

char *text_trim(char *text) {
    while (isspace((unsigned char)*text))
        text++;
    for (size_t end = strlen(text); end && isspace((unsigned char)text[end - 1]); end--)
        text[end - 1] = '\0';
    return text;
}

char *text_quote_for_shell(const char *word) {
    bool plain = *word;
    for (const char *at = word; *at; at++)
        plain &= isalnum((unsigned char)*at) || strchr("_-+=.,:/@%", *at);
    if (plain)
        return text_copy(word);
    Bytes quoted = {};
    PUSH(&quoted, '\'');
    for (; *word; word++)
        bytes_append(&quoted, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    bytes_append(&quoted, "'", 2);
    return quoted.items;
}

static void append_owned_string(Strings *list, char *text) {
    RESERVE(list, 2);
    list->items[list->count++] = text;
    list->items[list->count] = nullptr;
}

void strings_add(Strings *list, const char *text) {
    append_owned_string(list, text_copy(text));
}

void strings_addf(Strings *list, const char *format, ...) {
    append_owned_string(list, TEXT_FROM_ARGUMENTS(format));
}

void strings_add_unique(Strings *list, const char *text) {
    if (!strings_contain(list, text))
        strings_add(list, text);
}

void strings_add_all(Strings *list, const char *const *texts) {
    for (; *texts; texts++)
        strings_add(list, *texts);
}

void strings_extend(Strings *list, const Strings *more) {
    EACH (item, more)
        strings_add(list, *item);
}

bool strings_contain(const Strings *list, const char *text) {
    EACH (item, list)
        if (text_equals(*item, text))
            return true;
    return false;
}

Strings strings_split(const char *text, const char *separators) {
    Strings list = {};
    char *copy = text_copy(text ? text : ""), *rest = copy;
    while (rest) {
        char *piece = text_trim(strsep(&rest, separators));
        if (*piece)
            strings_add(&list, piece);
    }
    free(copy);
    return list;
}

char *strings_join(const Strings *list, const char *separator) {
    Bytes joined = {};
    for (size_t i = 0; i < list->count; i++) {
        if (i)
            bytes_append(&joined, separator, strlen(separator));
        bytes_append(&joined, list->items[i], strlen(list->items[i]));
    }
    PUSH(&joined, '\0');
    return joined.items;
}

static int compare_strings(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void strings_sort(Strings *list) {
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, compare_strings);
}

void strings_free(Strings *list) {
    EACH (item, list)
        free(*item);
    free(list->items);
    *list = (Strings){};
}
