#include "harness/cli/evaluation.h"

#include "harness/cli/gate_options.h"
#include "harness/cli/junit_file.h"
#include "harness/cli/output_checks.h"
#include "harness/report/gate/verdict_page.h"
#include "harness/report/renderers/document.h"
#include "harness/report/renderers/html.h"
#include "harness/report/renderers/verdict_json.h"
#include "harness/report/renderers/verdict_junit.h"
#include "harness/util/files.h"
#include "harness/util/output_path.h"
#include "harness/util/scope.h"

static Strings list_input_paths(const Arguments *arguments) {
    static const char *const INPUT_OPTIONS[] = {"limits", "hostfile", "input", "stopwords"};
    Strings paths = {};
    EACH (operand, &arguments->operands)
        if (!directory_exists(*operand))
            strings_add(&paths, *operand);
    for (size_t i = 0; i < arguments->names.count; i++) {
        const char *name = arguments->names.items[i], *value = arguments->values.items[i];
        for (size_t j = 0; j < COUNT_OF(INPUT_OPTIONS); j++)
            if (text_equals(name, INPUT_OPTIONS[j]))
                strings_add(&paths, value);
        AUTO(strings_free)
        Strings fabrics = text_equals(name, "fabric") ? strings_split(value, ",") : (Strings){};
        EACH (fabric, &fabrics)
            if (text_starts_with(*fabric, "sim:"))
                strings_add(&paths, *fabric + strlen("sim:"));
    }
    return paths;
}

static Status check_junit_path(const Arguments *arguments, const char *path) {
    TRY(output_check_not_run_file("--junit", path));
    AUTO(strings_free) Strings inputs = list_input_paths(arguments);
    EACH (input, &inputs)
        TRY(output_path_check("--junit", path, *input));
    return junit_file_check_replaceable(path);
}

static Status check_report_path(const char *path, const char *junit_path) {
    TRY(output_check_not_run_file("--report", path));
    if (file_exists(path) && !directory_exists(path))
        return FAILURE(STATUS_BAD_INPUT, "--report %s is a file; name a directory", path);
    if (!junit_path)
        return STATUS_OK;
    AUTO_FREE char *directory = path_resolve_links(path);
    AUTO_FREE char *junit = path_resolve_links(junit_path);
    AUTO_FREE char *page = text_format("%s/index.html", directory);
    if (text_equals(junit, page) || text_equals(junit, directory))
        return FAILURE(STATUS_BAD_INPUT, "--junit and --report both write %s; choose another path",
                       junit_path);
    return STATUS_OK;
}

/* A --junit file that cannot be written is reported at the end, so that it hides no verdict. */
static Status prepare_outputs(const Arguments *arguments, Evaluation *evaluation) {
    if (gate_options_check_single_value(arguments, "junit")) {
        junit_file_record_parse_error(arguments->words.items);
        return STATUS_BAD_INPUT;
    }
    if (evaluation->junit_path)
        TRY(check_junit_path(arguments, evaluation->junit_path));
    evaluation->owns_junit_file = evaluation->junit_path;
    TRY(gate_options_check_single_value(arguments, "report"));
    if (evaluation->report_directory)
        TRY(check_report_path(evaluation->report_directory, evaluation->junit_path));
    if (evaluation->junit_path)
        junit_file_invalidate(evaluation->junit_path, "mpimeter is still running, or was killed");
    return STATUS_OK;
}

Status evaluation_parse_arguments(const Arguments *arguments, Evaluation *evaluation) {
    const char *format = arguments_get_value(arguments, "format");
    *evaluation = (Evaluation){.format = format_parse_name(format),
                               .prints_junit = text_equals(format, "junit"),
                               .shows_all_rows = arguments_get_value(arguments, "all"),
                               .junit_path = arguments_get_value(arguments, "junit"),
                               .report_directory = arguments_get_value(arguments, "report")};
    TRY(prepare_outputs(arguments, evaluation));
    return gate_options_parse_rules(arguments, &evaluation->rules);
}

static Status save_files(const Evaluation *evaluation, const Comparison *comparison, Page *page) {
    if (evaluation->junit_path)
        TRY(junit_file_save_comparison(evaluation->junit_path, comparison));
    if (!evaluation->report_directory)
        return STATUS_OK;
    verdict_add_figures(page, comparison);
    return html_save_page(page, evaluation->report_directory);
}

/* A write error must not replace a verdict other than GATE_PASS. */
static Status filter_write_status(Status status, GateVerdict verdict) {
    if (!status || verdict == GATE_PASS)
        return status;
    log_message("%s", error_get_message());
    return STATUS_OK;
}

Status evaluation_write_outputs(Evaluation *evaluation, const Comparison *comparison) {
    evaluation->has_written_outputs = true;
    evaluation->verdict = comparison->verdict;
    AUTO(page_free) Page page = verdict_create_page(comparison, evaluation->shows_all_rows);
    if (evaluation->prints_junit)
        verdict_write_junit(comparison, stdout);
    else if (evaluation->format == FORMAT_JSON)
        verdict_write_json(comparison, stdout);
    else
        page_print(&page, evaluation->format, false, stdout);
    return filter_write_status(save_files(evaluation, comparison, &page), comparison->verdict);
}

Status evaluation_finish(Evaluation *evaluation, Status status, GateVerdict *verdict) {
    limits_free(&evaluation->rules.limits);
    AUTO_FREE char *rejection = STEAL(evaluation->rejection);
    *verdict = rejection ? GATE_UNDECIDED : evaluation->verdict;
    bool is_error = status || rejection;
    bool is_current = evaluation->has_written_outputs && (evaluation->verdict != GATE_PASS || !is_error);
    if (!evaluation->owns_junit_file || is_current ||
        (status == STATUS_BAD_INPUT && !junit_file_exists(evaluation->junit_path)))
        return status;
    AUTO_FREE char *message = text_copy(status      ? error_get_message()
                                        : rejection ? rejection
                                                    : "this run is now the baseline");
    Status write_status = junit_file_save_message(evaluation->junit_path, is_error, message);
    if (!status)
        return filter_write_status(write_status, *verdict);
    if (write_status)
        log_message("%s", error_get_message());
    return FAILURE(status, "%s", message);
}
