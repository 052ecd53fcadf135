#include "harness/cli/command.h"
#include "harness/model/comparability.h"
#include "harness/planning/planner.h"
#include "harness/report/report.h"
#include "harness/runner/dry_run.h"
#include "harness/runner/resume.h"
#include "harness/runner/sweep.h"
#include "harness/storage/run_reader.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"

static const Option own_options[] = {
    {"out", "DIR", "the new run's directory (default: results/DATE-TIME)"},
    {"dry-run", nullptr, "print each command instead of running it"},
    {"resume", nullptr, "finish the incomplete run that is named; --hosts and --timeout may change"},
    {}};

static Status print_results(const char *run_path) {
    AUTO(runs_free) Runs runs = {};
    TRY(runs_append_run(&runs, run_path));
    if (!runs.items[0].results.count)
        return STATUS_OK;
    runs_separate_incomparable(&runs);
    report_print_summary(&runs, stdout);
    fflush(stdout);
    AUTO_FREE char *quoted_path = text_quote_for_shell(run_path);
    log_message("stored in %s; `mpimeter report %s --out DIR` draws it", run_path, quoted_path);
    return STATUS_OK;
}

/* A failure of the sweep, and its message, take precedence over a failure to print. */
static Status report_sweep(const char *run_path, Status sweep_status) {
    AUTO_FREE char *sweep_message = text_copy(error_get_message());
    Status print_status = print_results(run_path);
    return sweep_status ? FAILURE(sweep_status, "%s", sweep_message) : print_status;
}

static Status resume_run(const Arguments *arguments) {
    const char *output_directory = arguments_get_value(arguments, "out");
    if (arguments->operands.count + (output_directory != nullptr) != 1)
        return FAILURE(STATUS_BAD_INPUT, "--resume needs one run's directory: mpimeter run --resume RUN");
    AUTO(arguments_free) Arguments overrides = {};
    strings_extend(&overrides.command, &arguments->command);
    EACH (name, &arguments->names) {
        const char *value = arguments_get_value(arguments, *name);
        AUTO_FREE char *hostfile = text_equals(*name, "hostfile") ? path_make_absolute(value) : nullptr;
        if (text_starts_with(*name, "host") || text_equals(*name, "timeout") ||
            text_equals(*name, "no-mpi-check"))
            arguments_set(&overrides, *name, hostfile ? hostfile : value);
        else if (!text_equals(*name, "resume") && !text_equals(*name, "out"))
            return FAILURE(STATUS_BAD_INPUT, "--%s cannot change when a run is resumed; leave it out", *name);
    }
    AUTO_FREE char *run_path =
        path_make_absolute(output_directory ? output_directory : arguments->operands.items[0]);
    Status status = sweep_resume_run(run_path, &overrides);
    return status == STATUS_BAD_INPUT ? status : report_sweep(run_path, status);
}

static Status execute_run(const Arguments *arguments) {
    if (arguments_get_value(arguments, "resume"))
        return resume_run(arguments);
    AUTO(plan_free) Plan plan = {};
    TRY(plan_create(arguments, (const Option *const[]){own_options, nullptr}, &plan));
    if (arguments_get_value(arguments, "dry-run")) {
        dry_run_print_commands(&plan);
        return STATUS_OK;
    }
    AUTO(strings_free) Strings command = {};
    STRINGS_ADD(&command, "mpimeter", "run");
    strings_extend(&command, &arguments->words);
    AUTO_FREE char *run_path = nullptr;
    Status status = sweep_start_run(&plan, &command, arguments_get_value(arguments, "out"), &run_path);
    return run_path ? report_sweep(run_path, status) : status;
}

const Command run_command = {
    .name = "run",
    .operands = "[BENCHMARK|SUITE...] [OPTION...] [-- PROGRAM ARGUMENT...]",
    .summary = "Measure benchmarks, a suite (default: quick) or your own MPI program",
    .options =
        (const Option *const[]){sweep_options, cluster_options, whole_run_options, own_options, nullptr},
    .takes_parameters = true,
    .examples = "mpimeter run\n"
                "mpimeter run pingpong --fabric shm,tcp --sizes 8:1M\n"
                "mpimeter run wordcount --input books/ --ranks 1:8 --threads 1,2 --out results/books\n"
                "mpimeter run --ranks 1,2,4 -- ./my_program input.dat\n"
                "mpimeter run --resume results/books",
    .run = execute_run};
