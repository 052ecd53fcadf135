#include "harness/runner/output_verification.h"

#include "harness/planning/catalog.h"
#include "harness/util/digest.h"
#include "harness/util/process.h"
#include "harness/util/scope.h"

#include <inttypes.h>
#include <math.h>

/* Six decimals are printed, and the last may differ. */
static constexpr double TOLERANCE = 2e-6;

static char *format_reference_key(const Job *job) {
    AUTO(strings_free) Strings words = {};
    STRINGS_ADD(&words, job->manifest->name, job->input->path);
    EACH (option, &job->options) {
        const ParameterManifest *parameter = parameters_find(&job->manifest->parameters, option->name);
        if (!parameter || !parameter->preserves_output)
            strings_addf(&words, "%s=%s", option->name, option->value);
    }
    strings_sort(&words);
    return strings_join(&words, "\n");
}

static const ReferenceOutput *find_reference(const ReferenceOutputs *references, const char *key) {
    ptrdiff_t index = string_map_find(&references->keys, key);
    return index < 0 ? nullptr : &references->outputs.items[index];
}

static Status compute_checksum(const char *path, uint64_t *checksum) {
    return digest_hash_file(path, checksum) ? STATUS_OK
                                            : FAILURE_ERRNO(STATUS_FAILED, "cannot read the output %s", path);
}

static bool are_fields_close(const char *actual, const char *expected) {
    if (!actual || !expected || text_equals(actual, expected))
        return text_equals(actual, expected);
    char *actual_end, *expected_end;
    double difference = fabs(strtod(actual, &actual_end) - strtod(expected, &expected_end));
    return strchr(actual, '.') && strchr(expected, '.') && !*actual_end && !*expected_end &&
           difference <= TOLERANCE;
}

static bool are_lines_close(char *actual, char *expected) {
    while (actual || expected)
        if (!are_fields_close(strsep(&actual, "\t\n"), strsep(&expected, "\t\n")))
            return false;
    return true;
}

static bool are_files_close(const char *actual_path, const char *expected_path) {
    FILE *actual = fopen(actual_path, "re"), *expected = fopen(expected_path, "re");
    char *actual_line = nullptr, *expected_line = nullptr;
    size_t actual_capacity = 0, expected_capacity = 0;
    bool are_close = actual && expected;
    while (are_close && getline(&actual_line, &actual_capacity, actual) > 0)
        are_close = getline(&expected_line, &expected_capacity, expected) > 0 &&
                    are_lines_close(actual_line, expected_line);
    are_close = are_close && fgetc(expected) == EOF;
    free(actual_line);
    free(expected_line);
    if (actual)
        fclose(actual);
    if (expected)
        fclose(expected);
    return are_close;
}

/* `key` must be absent. */
static Status add_reference(ReferenceOutputs *references, const char *key, const LaunchContext *context,
                            const Job *job, const char *output_path) {
    uint64_t checksum;
    TRY(compute_checksum(output_path, &checksum));
    char *path =
        text_format("%s/answer-%zu", context->scratch_directory, string_map_intern(&references->keys, key));
    PUSH(&references->outputs, (ReferenceOutput){path, job_format_title(job), checksum});
    if (job->manifest->has_inexact_output && rename(output_path, path) != 0)
        return FAILURE_ERRNO(STATUS_FAILED, "cannot write %s", path);
    return STATUS_OK;
}

Status reference_outputs_prepare(ReferenceOutputs *references, const LaunchContext *context, const Job *job) {
    const BenchmarkManifest *serial = catalog_find_variant(job->manifest->name, "serial");
    if (!job->manifest->writes_output || !serial || catalog_find_missing_package(serial))
        return STATUS_OK;
    AUTO_FREE char *key = format_reference_key(job);
    if (find_reference(references, key))
        return STATUS_OK;
    Job serial_job = *job;
    serial_job.manifest = serial;
    serial_job.ranks = serial_job.threads = 1;
    AUTO_FREE char *output_path = text_format("%s/reference", context->scratch_directory);
    Status status = launch_run_untimed(context, &serial_job, output_path);
    if (status == STATUS_OK)
        status = add_reference(references, key, context, &serial_job, output_path);
    else if (status == STATUS_FAILED && !process_is_interrupted())
        error_set("the serial variant, which gives the reference output, failed (a run with --no-reference "
                  "does without it): %s",
                  error_get_message());
    unlink(output_path);
    return status;
}

static Status compare_output(ReferenceOutputs *references, const LaunchContext *context, const Job *job,
                             const char *output_path, Measurement *measurement) {
    uint64_t checksum;
    TRY(compute_checksum(output_path, &checksum));
    AUTO_FREE char *key = format_reference_key(job);
    const ReferenceOutput *reference = find_reference(references, key);
    measurement->checksum = digest_format(reference ? reference->checksum : checksum);
    if (!reference)
        return add_reference(references, key, context, job, output_path);
    if (checksum == reference->checksum || are_files_close(output_path, reference->path))
        return STATUS_OK;
    if (input_has_changed(job->input))
        return FAILURE(STATUS_BAD_INPUT,
                       "the input %s changed during the run; restore it and use --resume, or start a new run",
                       job->input->path);
    return FAILURE(STATUS_FAILED, "wrong answer: its checksum is %016" PRIx64 ", but %s gave %016" PRIx64,
                   checksum, reference->job_title, reference->checksum);
}

Status reference_outputs_verify(ReferenceOutputs *references, const LaunchContext *context, const Job *job,
                                const char *output_path, LaunchRecord *launch) {
    Status status = job->manifest->writes_output ? compare_output(references, context, job, output_path,
                                                                  &launch->measurements.items[0])
                                                 : STATUS_OK;
    unlink(output_path);
    return status;
}

void reference_outputs_free(ReferenceOutputs *references) {
    EACH (reference, &references->outputs) {
        free(reference->path);
        free(reference->job_title);
    }
    free(references->outputs.items);
    string_map_free(&references->keys);
}
