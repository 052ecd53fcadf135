#include "harness/cli/junit_file.h"

#include "harness/report/renderers/verdict_junit.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"

#include <libgen.h>
#include <sys/stat.h>

static constexpr size_t MAX_JUNIT_SIZE = 1 << 30;

bool junit_file_exists(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool has_junit_content(const char *path) {
    AUTO_FREE char *content = nullptr;
    size_t size;
    return junit_file_exists(path) && file_read(path, MAX_JUNIT_SIZE, &content, &size) == STATUS_OK &&
           (!size || strstr(content, "<testsuite"));
}

/* A suite or a user's program can read files that no option names. */
Status junit_file_check_replaceable(const char *path) {
    if (directory_exists(path))
        return FAILURE(STATUS_BAD_INPUT, "--junit %s is a directory; name a file, such as junit.xml", path);
    if (junit_file_exists(path) && !text_ends_with(path, ".xml") && !has_junit_content(path))
        return FAILURE(STATUS_BAD_INPUT,
                       "--junit %s would overwrite a file that is not JUnit XML; choose another path", path);
    return STATUS_OK;
}

static Status begin_file(const char *path, AtomicFile *file) {
    AUTO_FREE char *copy = text_copy(path);
    TRY(directory_create(dirname(copy)));
    return file_begin(path, file);
}

Status junit_file_save_comparison(const char *path, const Comparison *comparison) {
    AtomicFile file;
    TRY(begin_file(path, &file));
    verdict_write_junit(comparison, file.stream);
    return file_commit(&file);
}

Status junit_file_save_message(const char *path, bool is_error, const char *message) {
    AtomicFile file;
    TRY(begin_file(path, &file));
    verdict_write_junit_message(is_error, message, file.stream);
    return file_commit(&file);
}

void junit_file_invalidate(const char *path, const char *message) {
    AUTO_FREE char *previous_error = text_copy(error_get_message());
    if (junit_file_exists(path) && junit_file_save_message(path, true, message))
        log_message("%s still holds an earlier verdict: %s", path, error_get_message());
    error_set("%s", previous_error);
}

/* The inputs are unknown here, so only a file that holds JUnit XML is replaced. */
void junit_file_record_parse_error(char *const *words) {
    AUTO_FREE char *message = text_copy(error_get_message());
    for (; *words && !text_equals(*words, "--"); words++) {
        const char *path = text_equals(*words, "--junit")         ? words[1]
                           : text_starts_with(*words, "--junit=") ? *words + strlen("--junit=")
                                                                  : nullptr;
        if (path && has_junit_content(path))
            junit_file_invalidate(path, message);
    }
    error_set("%s", message);
}
