#include "harness/runner/invocation.h"

#include "harness/planning/catalog.h"
#include "harness/runner/program_probe.h"
#include "harness/util/failure.h"
#include "harness/util/scope.h"

#include <inttypes.h>

static char *format_sizes(const Job *job) {
    AUTO(strings_free) Strings sizes = {};
    EACH (size, &job->sizes)
        strings_addf(&sizes, "%" PRIu64, *size);
    if (!sizes.count)
        strings_addf(&sizes, "%" PRIu64, job->input->bytes);
    return strings_join(&sizes, ",");
}

static void add_worker_arguments(const Job *job, const char *records_path, const char *output_path,
                                 Strings *arguments) {
    strings_addf(arguments, "benchmark=%s", job->manifest->name);
    strings_addf(arguments, "variant=%s", job->manifest->variant);
    strings_addf(arguments, "ranks=%d", job->ranks);
    strings_addf(arguments, "threads=%d", job->threads);
    AUTO_FREE char *sizes = format_sizes(job);
    strings_addf(arguments, "sizes=%s", sizes);
    strings_addf(arguments, "input=%s", job->input->path ? job->input->path : job->input->name);
    EACH (option, &job->options)
        strings_addf(arguments, "param.%s=%s", option->name, option->value);
    if (job->budget > 0)
        strings_addf(arguments, "budget=%g", job->budget);
    if (job->manifest->kind == KIND_KERNEL)
        strings_addf(arguments, "output=%s", output_path);
    if (records_path)
        strings_addf(arguments, "records=%s", records_path);
}

Invocation invocation_create(const Cluster *cluster, const Job *job, const char *scratch_directory,
                             const char *records_path, const char *output_path) {
    AUTO(launch_request_free) LaunchRequest request = job_create_request(job);
    strings_addf(&request.rank_settings, FAILURE_FILE_VARIABLE "=%s/" FAILURES_FILE, scratch_directory);
    if (request.is_user_program) {
        strings_extend(&request.program, &job->manifest->command);
        if (records_path)
            program_probe_add_settings(job, scratch_directory, records_path, &request.rank_settings);
    } else {
        catalog_add_program(job->manifest, &request.program);
        add_worker_arguments(job, records_path, output_path, &request.arguments);
    }
    return fabric_prepare_invocation(job->fabric, cluster, &request);
}
