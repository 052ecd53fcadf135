#include "harness/runner/resume.h"

#include "harness/model/comparability.h"
#include "harness/planning/planner.h"
#include "harness/runner/saved_command.h"
#include "harness/runner/sweep.h"
#include "harness/storage/record_schemas.h"
#include "harness/storage/redaction.h"
#include "harness/storage/run_reader.h"
#include "harness/util/process.h"
#include "harness/util/scope.h"

/* The conditions of a run's successful launches, which new launches must match. */
typedef struct {
    const char *run_path;
    KnownConditions known;
} RunConditions;

static void free_run_conditions(RunConditions *conditions) {
    known_conditions_free(&conditions->known);
}

/* The launcher's own settings and paths change with each allocation, and credentials rotate. */
static bool is_transient_setting(const Setting *setting) {
    static const char *const PREFIXES[] = {"PMIX_MCA_",    "PRTE_MCA_",    "OMPI_MCA_orte_", "OMPI_MCA_plm",
                                           "OMPI_MCA_ras", "OMPI_MCA_ess", "UCX_LOG_"};
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++)
        if (text_starts_with(setting->name, PREFIXES[i]))
            return true;
    return *setting->value == '/' || strstr(setting->value, "[redacted:");
}

/* known_conditions_add, without the transient settings. */
static const char *add_persistent_conditions(RunConditions *conditions, const LaunchRecord *launch) {
    AUTO_FREE Settings persistent = {};
    EACH (setting, &launch->settings)
        if (!is_transient_setting(setting))
            PUSH(&persistent, *setting);
    LaunchRecord view = *launch;
    view.settings = persistent;
    return known_conditions_add(&conditions->known, &view);
}

static Status check_conditions(const LaunchRecord *launch, void *context) {
    RunConditions *conditions = context;
    const char *difference = add_persistent_conditions(conditions, launch);
    if (text_equals(difference, CONDITION_SETTINGS))
        return FAILURE(STATUS_BAD_INPUT,
                       "%s cannot be resumed: the " CONDITION_SETTINGS " differ from the `settings` of its "
                       "earlier launches; restore them, or start a new run",
                       conditions->run_path);
    if (difference)
        return FAILURE(STATUS_BAD_INPUT,
                       "%s cannot be resumed here: the %s is not that of its earlier launches; use hosts "
                       "like theirs, or start a new run",
                       conditions->run_path, difference);
    return STATUS_OK;
}

/* Compares the plans in their stored form, in which bytes that are not UTF-8 are escaped. */
static bool matches_stored_plan(const Plan *plan, PlanEntries *stored) {
    if (stored->count != plan->jobs.count)
        return false;
    /* Release 0.2.0 stored a program's arguments unredacted. */
    for (size_t i = 0; i < stored->count; i++) {
        const Strings *command = &plan->jobs.items[i].manifest->command;
        JobIdentity *identity = &stored->items[i].identity;
        AUTO_FREE char *input = command->count ? redaction_convert_input(identity->input, command) : nullptr;
        if (input)
            identity->input = text_intern(input);
    }
    AUTO(plan_entries_free) PlanEntries current = plan_list_entries(plan);
    AUTO_FREE Bytes current_line = {};
    AUTO_FREE Bytes stored_line = {};
    schema_encode(&run_header_schema, &(RunHeader){.plan = current}, &current_line);
    schema_encode(&run_header_schema, &(RunHeader){.plan = *stored}, &stored_line);
    return current_line.count == stored_line.count &&
           memcmp(current_line.items, stored_line.items, stored_line.count) == 0;
}

static Status restore_arguments(const char *run_path, const Strings *request, const Arguments *overrides,
                                Arguments *arguments) {
    static const Option *const OPTIONS[] = {sweep_options, cluster_options, whole_run_options, nullptr};
    if (!request->count)
        return FAILURE(STATUS_BAD_INPUT, "%s was not made by `mpimeter run`", run_path);
    AUTO(arguments_free) Arguments stored = {};
    TRY(arguments_parse(request->items, OPTIONS, true, &stored));
    strings_extend(&arguments->operands, &stored.operands);
    strings_extend(&arguments->command, overrides->command.count ? &overrides->command : &stored.command);
    if (!overrides->command.count)
        TRY(saved_command_restore(run_path, &arguments->command));
    bool has_new_hosts =
        arguments_get_value(overrides, "hosts") || arguments_get_value(overrides, "hostfile");
    for (size_t i = 0; i < stored.names.count; i++)
        if (!has_new_hosts || !text_starts_with(stored.names.items[i], "host"))
            arguments_set(arguments, stored.names.items[i], stored.values.items[i]);
    for (size_t i = 0; i < overrides->names.count; i++)
        arguments_set(arguments, overrides->names.items[i], overrides->values.items[i]);
    return STATUS_OK;
}

static Status recreate_plan(const Run *run, const Arguments *overrides, Plan *plan) {
    /* run->header is redacted, which loses the arguments that release 0.2.0 stored. */
    AUTO(run_header_free) RunHeader header = {};
    TRY(run_read_header(run->path, &header));
    AUTO(arguments_free) Arguments arguments = {};
    TRY(restore_arguments(run->path, &header.request, overrides, &arguments));
    if (chdir(run->header.working_directory) != 0)
        return FAILURE_ERRNO(STATUS_BAD_INPUT, "cannot return to %s, where the run was started",
                             run->header.working_directory);
    TRY(plan_create(&arguments, nullptr, plan));
    if (!matches_stored_plan(plan, &header.plan))
        return FAILURE(STATUS_BAD_INPUT,
                       "%s cannot be resumed: its suite, benchmarks or hosts have changed; start a new run",
                       run->path);
    return STATUS_OK;
}

static Status reject_changed_digest(const char *run_path, const Job *job, const char *digest_name) {
    if (text_equals(digest_name, "credentials"))
        return FAILURE(STATUS_BAD_INPUT,
                       "%s cannot be resumed: the credentials in %s, or the key of their digest "
                       "(MPIMETER_SECRET_KEY), differ from its earlier launches'; restore them, or start "
                       "a new run",
                       run_path, job->input->name);
    const char *kind = digest_name, *name = job->input->name;
    if (text_equals(digest_name, "options")) {
        kind = "option's file";
        name = job->parameters;
    } else if (text_equals(digest_name, "platform")) {
        name = job->fabric->name;
    }
    return FAILURE(STATUS_BAD_INPUT,
                   "%s cannot be resumed: its %s, %s, has changed; restore it, or start a new run", run_path,
                   kind, name);
}

static Status check_digests(const char *run_path, const Job *job, const LaunchRecord *launch) {
    if (!job->input->preset)
        TRY(input_prepare(job->input, nullptr));
    AUTO_FREE Settings current = job_compute_digests(job);
    EACH (stored, &launch->digests)
        if (!text_equals(stored->value, settings_find(&current, stored->name)))
            return reject_changed_digest(run_path, job, stored->name);
    return STATUS_OK;
}

/* Only the files of successful results must be unchanged, so one that made launches fail may be corrected. */
static Status check_stored_results(const Plan *plan, const Run *run, RunConditions *conditions) {
    AUTO_FREE bool *is_checked = memory_allocate(plan->jobs.count, sizeof(bool));
    EACH (result, &run->results) {
        const Job *job = sweep_find_job(plan, result->launch);
        if (result->error || !job || is_checked[result->launch->job])
            continue;
        is_checked[result->launch->job] = true;
        add_persistent_conditions(conditions, result->launch);
        TRY(check_digests(conditions->run_path, job, result->launch));
    }
    return STATUS_OK;
}

Status sweep_resume_run(const char *run_path, const Arguments *overrides) {
    process_catch_interrupts();
    AUTO(runs_free) Runs runs = {};
    TRY(runs_append_run(&runs, run_path));
    if (runs.items[0].complete)
        return STATUS_OK;
    AUTO(run_writer_close) RunWriter writer = {};
    TRY(run_writer_reopen(&writer, run_path));
    /* Read it again under the lock, since its previous writer may only just have ended. */
    TRY(runs_append_run(&runs, run_path));
    const Run *run = &runs.items[1];
    if (run->complete)
        return STATUS_OK;
    AUTO(plan_free) Plan plan = {};
    TRY(recreate_plan(run, overrides, &plan));
    AUTO(free_run_conditions) RunConditions conditions = {.run_path = writer.path};
    TRY(check_stored_results(&plan, run, &conditions));
    return sweep_execute_plan(&plan, &writer, &(Resumption){&run->launches, check_conditions, &conditions});
}
