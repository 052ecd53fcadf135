#include "harness/runner/scratch.h"

#include "harness/util/files.h"
#include "harness/util/scope.h"

static constexpr size_t MAX_FILE_BYTES = 256 << 20;

char *scratch_consume_file(const char *scratch_directory, const char *name) {
    /* Listing the directory invalidates a negative entry in the NFS client's cache. */
    AUTO(strings_free) Strings names = directory_list(scratch_directory);
    AUTO_FREE char *path = text_format("%s/%s", scratch_directory, name);
    char *text = nullptr;
    bool is_read = strings_contain(&names, name) && !file_read(path, MAX_FILE_BYTES, &text, nullptr);
    unlink(path);
    return is_read ? text : nullptr;
}
