#include "harness/cli/command.h"
#include "harness/cli/output_checks.h"
#include "harness/planning/catalog.h"
#include "harness/planning/planner.h"
#include "harness/runner/app_execution.h"
#include "harness/util/files.h"
#include "harness/util/output_path.h"
#include "harness/util/process.h"
#include "harness/util/scope.h"

static const Option job_options[] = {
    {"ranks", "N", "ranks (default: one for each core)"},
    {"threads", "N", "threads for each rank (default: 1)"},
    {"variant", "VARIANT", "the variant (default: the first that `list` shows)"},
    {"fabric", "FABRIC", "the transport (default: the best that the hosts have)"},
    {"timeout", "SECONDS", "give up after this long (default: never)"},
    {}};
static const Option own_options[] = {{"out", "FILE", "where the output goes (default: standard output)"}, {}};

static Status reject_job_name(const char *name) {
    AUTO(strings_free) Strings jobs = catalog_list_app_jobs();
    AUTO_FREE char *list = strings_join(&jobs, ", ");
    return FAILURE(STATUS_BAD_INPUT, "'%s' is not a job with an answer; use one of %s", name, list);
}

/* Validates --ranks or --threads. A variant that runs on one worker gives the same output for any count, so
 * it gets 1. */
static Status resolve_worker_count(Arguments *arguments, const char *option, bool is_fixed_at_one) {
    const char *name = option + strlen("--"), *value = arguments_get_value(arguments, name);
    if (!value)
        return STATUS_OK;
    AUTO_FREE Sizes counts = {};
    TRY(parse_counts(option, value, JOB_MAX_RANKS, &counts));
    if (counts.count > 1)
        return FAILURE(STATUS_BAD_INPUT, "%s takes one number here; `mpimeter run` sweeps a list", option);
    if (is_fixed_at_one)
        arguments_set(arguments, name, "1");
    return STATUS_OK;
}

static Status plan_job(const Arguments *app_arguments, Plan *plan) {
    const char *name = app_arguments->operands.items[0];
    const BenchmarkManifest *manifest = catalog_find_variant(name, nullptr);
    if (!manifest || !(manifest->writes_output || *manifest->missing_package))
        return reject_job_name(name);
    EACH (option, &app_arguments->names)
        if (option_find((const Option *const[]){sweep_options, whole_run_options, nullptr}, *option) &&
            !option_find((const Option *const[]){job_options, nullptr}, *option))
            return FAILURE(STATUS_BAD_INPUT, "--%s is an option of `run`, not of `app`", *option);
    AUTO(arguments_free) Arguments arguments = {};
    strings_add(&arguments.operands, name);
    arguments_set(&arguments, "input", app_arguments->operands.items[1]);
    arguments_set(&arguments, "variant", manifest->variant);
    for (size_t i = 0; i < app_arguments->names.count; i++)
        arguments_set(&arguments, app_arguments->names.items[i], app_arguments->values.items[i]);
    manifest = catalog_find_variant(name, arguments_get_value(&arguments, "variant"));
    TRY(resolve_worker_count(&arguments, "--ranks", manifest && manifest_is_single_rank(manifest)));
    TRY(resolve_worker_count(&arguments, "--threads", !manifest || !manifest->uses_threads));
    return plan_create(&arguments, (const Option *const[]){own_options, nullptr}, plan);
}

static Status check_output_path(const Plan *plan, const Arguments *arguments, const char *output_path) {
    if (output_path && (!*output_path || text_ends_with(output_path, "/") || directory_exists(output_path)))
        return FAILURE(STATUS_BAD_INPUT, "--out %s is a directory; name a file", output_path);
    const char *option = output_path ? "--out" : "the redirected output";
    const char *path = output_path ? output_path : "/dev/stdout";
    TRY(output_check_not_run_file(option, path));
    TRY(output_path_check(option, path, arguments_get_value(arguments, "hostfile")));
    return plan_check_output_path(plan, option, path);
}

static Status execute_app(const Arguments *arguments) {
    if (arguments->operands.count != 2)
        return FAILURE(STATUS_BAD_INPUT, "name a job and its input: mpimeter app JOB INPUT --out FILE");
    const char *output_path = arguments_get_value(arguments, "out");
    AUTO(plan_free) Plan plan = {};
    TRY(plan_job(arguments, &plan));
    TRY(check_output_path(&plan, arguments, output_path));
    /* Without --ranks the plan doubles the rank count up to the cores, so the last job uses them all. */
    Job *job = &plan.jobs.items[plan.jobs.count - 1];
    if (job->manifest != plan.jobs.items[0].manifest || job->fabric != plan.jobs.items[0].fabric)
        return FAILURE(STATUS_BAD_INPUT,
                       "`app` takes one variant and one fabric; `mpimeter run` sweeps lists");
    if (!arguments_get_value(arguments, "ranks"))
        job->ranks = job->ranks > job->threads ? job->ranks / job->threads : 1;
    if (!arguments_get_value(arguments, "timeout"))
        job->timeout = 0;
    process_catch_interrupts();
    return app_execute_job(&plan.cluster, job, output_path);
}

const Command app_command = {.name = "app",
                             .operands = "JOB INPUT --out FILE [OPTION...]",
                             .summary = "Run one kernel once, for its answer",
                             .options =
                                 (const Option *const[]){own_options, job_options, cluster_options, nullptr},
                             .takes_parameters = true,
                             .examples = "mpimeter app wordcount books/ --out counts.tsv\n"
                                         "mpimeter app ngrams books/ --n 4 --ranks 8 --out grams.tsv\n"
                                         "mpimeter app value-counts sales.csv --column city",
                             .run = execute_app};
