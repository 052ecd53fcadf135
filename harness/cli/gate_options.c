#include "harness/cli/gate_options.h"

#include "harness/storage/baselines.h"
#include "harness/storage/limits.h"
#include "harness/util/scope.h"

const Option store_options[] = {
    {"baselines", "DIR", "the directory of named baselines (default: " DEFAULT_BASELINE_STORE ")"}, {}};

const Option history_options[] = {{"threshold", "PERCENT", "the smallest change that matters (default: 5%)"},
                                  {"report", "DIR", "also write DIR/index.html, with figures"},
                                  {}};

const Option verdict_options[] = {
    {"limits", "FILE", "absolute limits, in lines like: pingpong bytes=8 latency <= 2 us; may be repeated"},
    {"limits-encoding", "NAME", "the encoding of that file (default: UTF-8)"},
    {"across", "fabric,label", "compare although one or both of these differ"},
    {"common", nullptr, "evaluate only the points that both sides have"},
    {"format", "table|json|junit|markdown|latex", "what to print (default: table)"},
    {"junit", "FILE", "also write JUnit XML to FILE"},
    {"all", nullptr, "show every row, not only the worst"},
    {}};

const Option condition_options[] = {
    {"allow", "CONDITIONS",
     "unlike or degraded conditions that are intended, such as one-host,unmeasured-hosts"},
    {}};

const char *gate_options_get_store(const Arguments *arguments) {
    const char *store = arguments_get_value(arguments, "baselines");
    return store ? store : DEFAULT_BASELINE_STORE;
}

Status gate_options_parse_threshold(const Arguments *arguments, double *threshold) {
    const char *text = arguments_get_value(arguments, "threshold");
    *threshold = DEFAULT_THRESHOLD;
    if (!text)
        return STATUS_OK;
    bool has_percent_sign = text_ends_with(text, "%");
    AUTO_FREE char *number = text_format("%.*s", (int)(strlen(text) - has_percent_sign), text);
    TRY(parse_number("--threshold", number, 0, 1000, threshold));
    if (!has_percent_sign && *threshold > 0 && *threshold < 1)
        return FAILURE(STATUS_BAD_INPUT,
                       "--threshold %s could be a fraction or a percentage; write %g%% or %s%%", text,
                       *threshold * 100, text);
    *threshold /= 100;
    return STATUS_OK;
}

Status gate_options_parse_allowed_conditions(const Arguments *arguments, ConditionSet *allowed) {
    AUTO(strings_free) Strings lists = arguments_get_values(arguments, "allow");
    EACH (list, &lists)
        TRY(conditions_parse_list(*list, allowed));
    return STATUS_OK;
}

Status gate_options_parse_rules(const Arguments *arguments, GateRules *rules) {
    TRY(gate_options_parse_allowed_conditions(arguments, &rules->match.allowed));
    TRY(gate_options_parse_threshold(arguments, &rules->threshold));
    rules->match.common_only = arguments_get_value(arguments, "common");
    AUTO(strings_free) Strings lists = arguments_get_values(arguments, "across");
    EACH (list, &lists) {
        rules->match.across_fabrics |= strstr(*list, "fabric") != nullptr;
        rules->match.across_labels |= strstr(*list, "label") != nullptr;
    }
    AUTO(strings_free) Strings paths = arguments_get_values(arguments, "limits");
    EACH (path, &paths)
        TRY(limits_read_file(*path, arguments_get_value(arguments, "limits-encoding"), &rules->limits));
    return STATUS_OK;
}

Status gate_options_check_single_value(const Arguments *arguments, const char *name) {
    AUTO(strings_free) Strings values = arguments_get_values(arguments, name);
    if (values.count > 1)
        return FAILURE(STATUS_BAD_INPUT, "--%s is given %zu times, but takes one value", name, values.count);
    return STATUS_OK;
}
