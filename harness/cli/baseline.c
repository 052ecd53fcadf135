#include "harness/cli/baseline.h"

#include "harness/cli/command.h"
#include "harness/cli/gate_options.h"
#include "harness/report/renderers/document.h"
#include "harness/storage/baseline_writer.h"
#include "harness/storage/history.h"
#include "harness/util/scope.h"

static Status check_admission(const BaselineWriter *writer, const Runs *runs, bool replace,
                              ConditionSet allowed, char **rejection) {
    AUTO(strings_free) Strings paths = baseline_list_runs(writer->directory);
    AUTO(runs_free) Runs baseline = {};
    Status status = runs_read(&baseline, &paths);
    /* A damaged baseline can still be replaced. */
    if (status && !replace)
        return status;
    *rejection = conditions_find_rejection(&baseline, runs, allowed);
    return STATUS_OK;
}

Status baseline_admit_runs(const char *store, const char *name, const Runs *runs, bool replace,
                           ConditionSet allowed, char **rejection) {
    *rejection = nullptr;
    AUTO(baseline_close_writer) BaselineWriter writer = {.lock = -1};
    TRY(baseline_open_writer(store, name, &writer));
    TRY(check_admission(&writer, runs, replace, allowed, rejection));
    return *rejection ? STATUS_OK : (replace ? baseline_replace_runs : baseline_add_runs)(&writer, runs);
}

static Status add_baseline_row(Table *table, const char *store, const char *name) {
    AUTO_FREE char *path = baseline_find_directory(store, name);
    if (!path)
        return FAILURE(STATUS_FAILED, "the baseline %s has just been removed", name);
    AUTO(runs_free) Runs runs = {};
    TRY(history_read(&runs, &(Strings){.items = &path, .count = 1}, store, nullptr));
    table_add_text(table, "%s", name);
    table_add_number(table, (double)runs.count, UNIT_COUNT);
    table_add_text(table, "%s", runs.items[0].header.started);
    table_add_text(table, "%s", runs.items[runs.count - 1].header.started);
    return STATUS_OK;
}

static Status list_baselines(const char *store) {
    AUTO(strings_free) Strings names = baseline_list_names(store);
    Table *table = table_create(store);
    TABLE_COLUMNS(table, "baseline", "runs", "oldest", "newest");
    EACH (name, &names)
        if (add_baseline_row(table, store, *name))
            log_message("%s", error_get_message());
    if (table_count_rows(table))
        table_write(table, FORMAT_TERMINAL, stdout);
    else
        log_message("%s holds no baseline; make one with `mpimeter baseline accept NAME RUN...`", store);
    table_free(table);
    return STATUS_OK;
}

static Status store_runs(const char *store, const Strings *words, bool replace, ConditionSet allowed) {
    const char *name = words->items[1];
    bool adds = !replace && baseline_exists(store, name);
    AUTO(runs_free) Runs runs = {};
    TRY(history_read(&runs, &(Strings){.items = words->items + 2, .count = words->count - 2}, store,
                     nullptr));
    AUTO_FREE char *rejection = nullptr;
    TRY(baseline_admit_runs(store, name, &runs, replace, allowed, &rejection));
    if (rejection)
        return FAILURE(STATUS_BAD_INPUT, "%s", rejection);
    log_message("the baseline %s/%s now holds %s", store, name, adds ? "these runs too" : "only these runs");
    return STATUS_OK;
}

static Status run_baseline(const Arguments *arguments) {
    const Strings *words = &arguments->operands;
    const char *action = words->count ? words->items[0] : "list", *store = gate_options_get_store(arguments);
    ConditionSet allowed = 0;
    TRY(gate_options_parse_allowed_conditions(arguments, &allowed));
    if (text_equals(action, "list") && words->count <= 1)
        return list_baselines(store);
    if (text_equals(action, "remove") && words->count == 2)
        return baseline_remove(store, words->items[1]);
    if ((text_equals(action, "accept") || text_equals(action, "replace")) && words->count >= 3)
        return store_runs(store, words, text_equals(action, "replace"), allowed);
    return FAILURE(STATUS_BAD_INPUT, "baseline takes one of: %s", baseline_command.operands);
}

const Command baseline_command = {
    .name = "baseline",
    .operands = "list | accept BASELINE RUN... | replace BASELINE RUN... | remove BASELINE",
    .summary = "Keep named sets of accepted runs, for compare and gate",
    .options = (const Option *const[]){store_options, condition_options, nullptr},
    .examples = "mpimeter baseline accept nightly results/monday results/tuesday\n"
                "mpimeter baseline replace nightly results/after-upgrade\n"
                "mpimeter baseline list --baselines /srv/benchmarks",
    .run = run_baseline,
};
