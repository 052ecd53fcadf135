#include "harness/planning/parameters.h"

#include "harness/planning/input.h"
#include "harness/util/scope.h"

#include <inttypes.h>
#include <strings.h>

static Status parse_choice(const char *option, const char *choice_list, const char *text, char **value) {
    AUTO(strings_free) Strings choices = strings_split(choice_list, ",");
    EACH (choice, &choices)
        if (strcasecmp(*choice, text) == 0) {
            *value = text_copy(*choice);
            return STATUS_OK;
        }
    return FAILURE(STATUS_BAD_INPUT, "%s must be one of %s, not '%s'", option, choice_list, text);
}

/* *value is canonical, so that "0.950" and "0.95" give the same point. */
static Status normalize_value(const ParameterManifest *parameter, const char *text, char **value) {
    AUTO_FREE char *option = text_format("--%s", parameter->name);
    switch (parameter->type) {
    case PARAMETER_CHOICE:
        return parse_choice(option, parameter->choices, text, value);
    case PARAMETER_INTEGER: {
        int64_t integer;
        TRY(parse_integer(option, text, (int64_t)parameter->min, (int64_t)parameter->max, &integer));
        *value = text_format("%" PRId64, integer);
        return STATUS_OK;
    }
    case PARAMETER_NUMBER: {
        double number;
        TRY(parse_number(option, text, parameter->min, parameter->max, &number));
        *value = text_format("%.15g", number);
        return STATUS_OK;
    }
    case PARAMETER_FILE:
        if (access(text, R_OK) != 0)
            return FAILURE_ERRNO(STATUS_BAD_INPUT, "%s: cannot read %s", option, text);
        return input_resolve_shared_path(text, false, value);
    case PARAMETER_TEXT:
        *value = text_copy(text);
        return STATUS_OK;
    }
    unreachable();
}

Status parameters_resolve(const BenchmarkManifest *manifest, const Arguments *arguments, Settings *options,
                          Strings *overrides) {
    EACH (parameter, &manifest->parameters) {
        if (*parameter->default_value)
            settings_set(options, parameter->name, parameter->default_value);
        const char *text = arguments_get_value(arguments, parameter->name);
        if (!text)
            continue;
        AUTO_FREE char *value = nullptr;
        TRY(normalize_value(parameter, text, &value));
        if (text_equals(value, settings_find(options, parameter->name)))
            continue;
        settings_set(options, parameter->name, value);
        strings_addf(overrides, "%s=%s", parameter->name,
                     parameter->type == PARAMETER_FILE ? basename(value) : value);
    }
    return STATUS_OK;
}
