/* Options are declared once; parsing, help, the manual page and completion all read the declaration. */
#pragma once

#include "harness/util/text.h"

/* `value` is nullptr for a switch. In capitals it names a kind of value, such as "DIR"; ending in "..." it
 * takes all words up to the next option. In lower case it holds the only values: "a|b" takes one, and "a,b" a
 * list.
 */
typedef struct {
    const char *name; /* without the dashes */
    const char *value;
    const char *help;
} Option;

typedef struct {
    Strings names, values; /* options in the order given; a switch has the value "" */
    Strings operands;
    Strings command; /* the words after "--" */
    Strings words;   /* everything, as typed */
} Arguments;

/* `tables` ends with nullptr, and each table with {}. With `open`, any other "--name VALUE" is kept too, for
 * the caller to validate. Free the arguments even after a failure. */
[[nodiscard]] Status arguments_parse(char *const *words, const Option *const *tables, bool open,
                                     Arguments *arguments);
/* The last value given, or nullptr. */
const char *arguments_get_value(const Arguments *arguments, const char *name);
/* A new list of every value given. */
Strings arguments_get_values(const Arguments *arguments, const char *name);
void arguments_set(Arguments *arguments, const char *name, const char *value);
void arguments_free(Arguments *arguments);

const Option *option_find(const Option *const *tables, const char *name);
/* How a message about an unknown option ends: with a declared one that starts the same way, if there is one.
 */
char *option_suggest_closest(const Option *const *tables, const char *name) NEVER_NULL;
