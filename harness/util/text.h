/* Allocated C strings and lists of them. */
#pragma once

#include "harness/util/error.h"
#include "harness/util/memory.h"

#include <stdarg.h>

char *text_format(const char *format, ...) PRINTF_LIKE(1) NEVER_NULL;
char *text_format_list(const char *format, va_list arguments) NEVER_NULL;
/* Inside a printf-like function: its formatted text, newly allocated. */
#define TEXT_FROM_ARGUMENTS(format)                                                                          \
    ({                                                                                                       \
        va_list arguments_;                                                                                  \
        VA_START(arguments_, format);                                                                        \
        char *text_ = text_format_list(format, arguments_);                                                  \
        va_end(arguments_);                                                                                  \
        text_;                                                                                               \
    })
char *text_copy(const char *text) NEVER_NULL;
/* nullptr equals only nullptr. */
bool text_equals(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
/* Cuts white space from both ends, in place, and returns the new start. */
char *text_trim(char *text);
/* For text pasted from a terminal or a web page: drops colour codes and turns no-break spaces into plain
 * ones, in place. */
void text_strip_formatting(char *text);

/* As one word of a command that a person may paste: in quotes, unless it is plain. */
char *text_quote_for_shell(const char *word) NEVER_NULL;

/* Owns its items. Once anything is added, items[count] is nullptr, so it serves as an argv. */
typedef VECTOR(char *) Strings;

void strings_add(Strings *list, const char *text);
void strings_addf(Strings *list, const char *format, ...) PRINTF_LIKE(2);
/* Adds unless it is there already. */
void strings_add_unique(Strings *list, const char *text);
void strings_extend(Strings *list, const Strings *more);
bool strings_contain(const Strings *list, const char *text);
/* The trimmed, non-empty pieces between any of the separators. nullptr gives an empty list. */
Strings strings_split(const char *text, const char *separators);
char *strings_join(const Strings *list, const char *separator) NEVER_NULL;
void strings_sort(Strings *list);
void strings_free(Strings *list);

/* Adds each of its arguments. */
#define STRINGS_ADD(list, ...) strings_add_all(list, (const char *const[]){__VA_ARGS__, nullptr})
void strings_add_all(Strings *list, const char *const *texts);
