#include "harness/planning/input.h"

#include "harness/planning/catalog.h"
#include "harness/util/digest.h"
#include "harness/util/files.h"
#include "harness/util/process.h"
#include "harness/util/scope.h"
#include "harness/util/string_map.h"

#include <inttypes.h>
#include <sys/stat.h>

static Status reject_stream(const char *path) {
    return FAILURE(STATUS_BAD_INPUT,
                   "%s is a pipe or a stream, which ranks cannot share; save it to a file first", path);
}

/* In a rank, these paths would resolve to that rank's descriptors. */
static bool is_descriptor_path(const char *path) {
    return text_equals(path, "/dev/stdin") || text_starts_with(path, "/dev/fd/") ||
           text_starts_with(path, "/proc/self/fd/");
}

Status input_resolve_shared_path(const char *argument, bool is_read_once, char **path) {
    if (is_descriptor_path(argument)) {
        struct stat metadata;
        bool is_stored =
            stat(argument, &metadata) == 0 && (S_ISREG(metadata.st_mode) || S_ISDIR(metadata.st_mode));
        *path = is_stored ? realpath(argument, nullptr) : nullptr;
        return *path ? STATUS_OK : reject_stream(argument);
    }
    if (!is_read_once && file_is_pipe(argument))
        return reject_stream(argument);
    *path = path_make_absolute(argument);
    return STATUS_OK;
}

Status input_resolve(const char *argument, bool may_be_path, uint64_t requested_bytes, Input *input) {
    *input = (Input){.name = text_intern(argument), .requested_bytes = requested_bytes};
    input->preset = may_be_path && file_exists(argument) ? nullptr : catalog_find_preset(argument);
    if (input->preset)
        return STATUS_OK;
    if (access(argument, directory_exists(argument) ? R_OK | X_OK : R_OK) != 0)
        return FAILURE_ERRNO(STATUS_BAD_INPUT, "cannot read the input %s", argument);
    if (requested_bytes)
        return FAILURE(STATUS_BAD_INPUT,
                       "--sizes and --weak set the size of a generated input, but %s is a path; "
                       "leave them out, or name a preset of `mpimeter generate`",
                       argument);
    TRY(input_resolve_shared_path(argument, true, &input->path));
    /* The name is canonical, so that runs on the same input can be compared however its path was typed. */
    AUTO_FREE char *canonical_path = realpath(argument, nullptr);
    const char *file_name = canonical_path ? basename(canonical_path) : argument;
    AUTO_FREE char *name = text_format("%s%s", catalog_find_preset(file_name) ? "./" : "", file_name);
    input->name = text_intern(name);
    return STATUS_OK;
}

static Status generate_preset(Input *input, const char *scratch_directory) {
    static constexpr char LOG_PREFIX[] = "mpimeter: ";
    AUTO_FREE char *directory =
        text_format("%s/%s-%" PRIu64, scratch_directory, input->name, input->requested_bytes);
    AUTO_FREE char *program = path_resolve_installed("libexec/mpimeter/generate");
    AUTO(strings_free) Strings command = {};
    STRINGS_ADD(&command, program, input->name, "--out", directory);
    if (input->requested_bytes)
        strings_addf(&command, "--size=%" PRIu64, input->requested_bytes);
    AUTO_FREE char *output = nullptr;
    ProcessResult result;
    TRY(process_run(&(Process){.argv = command.items, .capture = &output}, &result));
    if (result.exit_status) {
        const char *cause = process_is_interrupted() ? "interrupted" : text_trim(output);
        return FAILURE(result.exit_status == STATUS_BAD_INPUT ? STATUS_BAD_INPUT : STATUS_FAILED,
                       "cannot generate %s: %s", input->name,
                       cause + (text_starts_with(cause, LOG_PREFIX) ? strlen(LOG_PREFIX) : 0));
    }
    const char *file = input->preset->file;
    input->path = text_format("%s%s%s", directory, *file ? "/" : "", file);
    return STATUS_OK;
}

Status input_prepare(Input *input, const char *scratch_directory) {
    if (input->preset && !input->path)
        TRY(generate_preset(input, scratch_directory));
    if (input->path && !input->bytes) {
        ContentDigest contents = digest_hash_contents(input->path);
        input->bytes = contents.bytes;
        input->digest = contents.digest;
    }
    return process_is_interrupted() ? FAILURE(STATUS_FAILED, "interrupted") : STATUS_OK;
}

bool inputs_have_same_path(const Input *a, const Input *b) {
    AUTO_FREE char *path_a = a->path ? realpath(a->path, nullptr) : nullptr;
    AUTO_FREE char *path_b = b->path ? realpath(b->path, nullptr) : nullptr;
    return path_a && text_equals(path_a, path_b);
}

bool input_has_changed(const Input *input) {
    return input->path && digest_hash_contents(input->path).digest != input->digest &&
           !process_is_interrupted();
}

void input_free(Input *input) {
    free(input->path);
}
