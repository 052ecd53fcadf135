#include "harness/cli/output_checks.h"

#include "harness/storage/record_schemas.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"

Status output_check_not_run_file(const char *option, const char *path) {
    AUTO_FREE char *resolved_path = path_resolve_links(path);
    const char *name = basename(resolved_path);
    bool is_run_file = text_equals(name, "baseline.txt");
    for (size_t i = 0; i < COUNT_OF(run_file_names); i++)
        is_run_file |= text_equals(name, run_file_names[i]);
    if (is_run_file)
        return FAILURE(STATUS_BAD_INPUT,
                       "%s %s names a file of a stored run or baseline; choose another path", option, path);
    return STATUS_OK;
}
