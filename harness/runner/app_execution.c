#include "harness/runner/app_execution.h"

#include "harness/runner/launch.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"
#include "harness/util/temporary_directories.h"

#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>

/* A null `destination_path` is standard output. */
static Status copy_file(const char *source_path, const char *destination_path) {
    AUTO_FCLOSE FILE *source = scope_open_stream(source_path, "rbe");
    AUTO_FCLOSE FILE *opened = destination_path ? scope_open_stream(destination_path, "wbe") : nullptr;
    FILE *destination = destination_path ? opened : stdout;
    char block[1 << 16];
    bool is_ok = source && destination;
    while (is_ok && !feof(source) && !ferror(source)) {
        size_t size = fread(block, 1, sizeof block, source);
        is_ok = fwrite(block, 1, size, destination) == size;
    }
    if (!is_ok || ferror(source) || fflush(destination) != 0)
        return FAILURE_ERRNO(STATUS_FAILED, "cannot write %s",
                             destination_path ? destination_path : "the output");
    return STATUS_OK;
}

/* Beside `target_path`, so that the output can be renamed to it; else where all hosts can write. */
static char *format_scratch_template(const Cluster *cluster, const char *target_path) {
    const char *temporary_directory = cluster->hosts.count ? "." : getenv("TMPDIR");
    if (!temporary_directory)
        temporary_directory = "/tmp";
    AUTO_FREE char *path = path_make_absolute(target_path ? target_path : temporary_directory);
    return text_format("%s/.mpimeter-XXXXXX", target_path ? dirname(path) : path);
}

/* `target_path` is the regular file that `output_path` resolves to, or nullptr. */
static Status write_output(const LaunchContext *context, const Job *job, const char *output_path,
                           const char *target_path) {
    if (job->input->preset && job->input->preset->has_common_name)
        return FAILURE(STATUS_BAD_INPUT,
                       "there is no file or directory %s here; correct the path, or create the synthetic "
                       "corpus with `mpimeter generate %s --out %s`",
                       job->input->name, job->input->name, job->input->name);
    if (job->input->preset) {
        log_message(
            "there is no file or directory %s here, so the input is the generated preset of that name",
            job->input->name);
        TRY(input_prepare(job->input, context->scratch_directory));
    }
    AUTO_FREE char *temporary_path = text_format("%s/answer", context->scratch_directory);
    Status status = launch_run_untimed(context, job, temporary_path);
    /* The message names the user's path in place of the temporary one. */
    const char *message = error_get_message();
    const char *occurrence = status && target_path ? strstr(message, temporary_path) : nullptr;
    if (occurrence)
        error_set("%.*s%s%s", (int)(occurrence - message), message, output_path,
                  occurrence + strlen(temporary_path));
    TRY(status);
    if (!target_path)
        return copy_file(temporary_path, output_path);
    return file_replace(temporary_path, target_path)
               ? STATUS_OK
               : FAILURE_ERRNO(STATUS_FAILED, "cannot write %s", output_path);
}

Status app_execute_job(const Cluster *cluster, const Job *job, const char *output_path) {
    if (text_equals(output_path, "/dev/stdout"))
        output_path = nullptr;
    struct stat metadata;
    bool is_regular_file = output_path && (stat(output_path, &metadata) != 0 || S_ISREG(metadata.st_mode));
    AUTO_FREE char *target_path = is_regular_file ? path_resolve_links(output_path) : nullptr;
    AUTO_FREE char *scratch_directory = format_scratch_template(cluster, target_path);
    if (!temporary_directory_create(scratch_directory))
        return FAILURE_ERRNO(errno == ENOSPC ? STATUS_FAILED : STATUS_BAD_INPUT, "cannot write %s",
                             target_path ? output_path : scratch_directory);
    LaunchContext context = {.cluster = cluster, .scratch_directory = scratch_directory};
    Status status = write_output(&context, job, output_path, target_path);
    temporary_directory_remove(scratch_directory);
    return status;
}
