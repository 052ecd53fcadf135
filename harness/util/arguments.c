#include "harness/util/arguments.h"

#include "harness/util/scope.h"

#include <ctype.h>
#include <string.h>

const Option *option_find(const Option *const *tables, const char *name) {
    for (; tables && *tables; tables++)
        for (const Option *option = *tables; option->name; option++)
            if (text_equals(option->name, name))
                return option;
    return nullptr;
}

char *option_suggest_closest(const Option *const *tables, const char *name) {
    for (; *name && tables && *tables; tables++)
        for (const Option *option = *tables; option->name; option++)
            if (text_starts_with(option->name, name) || text_starts_with(name, option->name))
                return text_format("did you mean --%s?", option->name);
    return text_copy("--help lists the options");
}

static bool is_value(const char *word) {
    return word && !text_starts_with(word, "--");
}

static bool takes_path(const Option *option) {
    return text_equals(option->value, "DIR") || text_equals(option->value, "FILE") ||
           text_equals(option->value, "PATH");
}

static Status check_choice(const Option *option, const char *value) {
    if (!islower((unsigned char)*option->value))
        return STATUS_OK;
    AUTO(strings_free) Strings choices = strings_split(option->value, "|,"), given = {};
    if (strchr(option->value, ','))
        given = strings_split(value, ",");
    else
        strings_add(&given, value);
    AUTO_FREE char *others = strings_join(&(Strings){choices.items, choices.count - 1, 0}, ", ");
    EACH (word, &given)
        if (!strings_contain(&choices, *word))
            return FAILURE(STATUS_BAD_INPUT, "--%s needs %s%s%s, not '%s'", option->name, others,
                           *others ? " or " : "", choices.items[choices.count - 1], *word);
    return STATUS_OK;
}

/* Advances *cursor to the option's last word. getopt_long has neither open-ended names nor lists of values.
 */
static Status parse_option(char *const **cursor, char *name, const Option *const *tables, bool open,
                           Arguments *arguments) {
    char *attached = strchr(name, '=');
    if (attached)
        *attached++ = '\0';
    const Option *option = option_find(tables, name);
    if (!option && (!open || (!attached && !is_value((*cursor)[1])))) {
        AUTO_FREE char *suggestion = option_suggest_closest(tables, name);
        return FAILURE(STATUS_BAD_INPUT, "--%s is %s; %s", name,
                       open ? "unknown or lacks its value" : "unknown", suggestion);
    }
    if (option && !option->value) {
        if (attached)
            return FAILURE(STATUS_BAD_INPUT, "--%s takes no value", name);
        arguments_set(arguments, name, "");
        return STATUS_OK;
    }
    if (option && !attached && !is_value((*cursor)[1]))
        return FAILURE(STATUS_BAD_INPUT, "--%s needs a value: --%s %s", name, name, option->value);
    const char *value = attached ? attached : *++*cursor;
    if (option && !*value && takes_path(option))
        return FAILURE(STATUS_BAD_INPUT, "--%s is empty; give --%s %s", name, name, option->value);
    if (option)
        TRY(check_choice(option, value));
    arguments_set(arguments, name, value);
    while (option && text_ends_with(option->value, "...") && is_value((*cursor)[1]))
        arguments_set(arguments, name, *++*cursor);
    return STATUS_OK;
}

Status arguments_parse(char *const *words, const Option *const *tables, bool open, Arguments *arguments) {
    *arguments = (Arguments){};
    strings_add_all(&arguments->words, (const char *const *)words);
    for (char *const *cursor = words; *cursor; cursor++) {
        if (text_equals(*cursor, "--")) {
            strings_add_all(&arguments->command, (const char *const *)cursor + 1);
            return cursor[1] ? STATUS_OK : FAILURE(STATUS_BAD_INPUT, "a command must follow --");
        }
        if (is_value(*cursor)) {
            strings_add(&arguments->operands, *cursor);
            continue;
        }
        AUTO_FREE char *name = text_copy(*cursor + 2);
        TRY(parse_option(&cursor, name, tables, open, arguments));
    }
    return STATUS_OK;
}

const char *arguments_get_value(const Arguments *arguments, const char *name) {
    for (size_t i = arguments->names.count; i-- > 0;)
        if (text_equals(arguments->names.items[i], name))
            return arguments->values.items[i];
    return nullptr;
}

Strings arguments_get_values(const Arguments *arguments, const char *name) {
    Strings values = {};
    for (size_t i = 0; i < arguments->names.count; i++)
        if (text_equals(arguments->names.items[i], name))
            strings_add(&values, arguments->values.items[i]);
    return values;
}

void arguments_set(Arguments *arguments, const char *name, const char *value) {
    strings_add(&arguments->names, name);
    strings_add(&arguments->values, value);
}

void arguments_free(Arguments *arguments) {
    strings_free(&arguments->names);
    strings_free(&arguments->values);
    strings_free(&arguments->operands);
    strings_free(&arguments->command);
    strings_free(&arguments->words);
}
