#include "harness/worker/filesystem.h"

#include "harness/util/scope.h"
#include "harness/worker/channel.h"

#include <libgen.h>
#include <mntent.h>
#include <string.h>

static bool is_path_prefix(const char *directory, const char *path) {
    size_t length = strlen(directory);
    return text_equals(directory, "/") ||
           (text_starts_with(path, directory) && (!path[length] || path[length] == '/'));
}

char *filesystem_find_type(const char *mount_table, const char *path) {
    FILE *table = setmntent(mount_table, "re");
    if (!table)
        return nullptr;
    char *type = nullptr;
    size_t max_length = 0;
    /* Of several mounts on one directory, as with autofs, the last is the visible one. */
    for (const struct mntent *mount; (mount = getmntent(table));)
        if (is_path_prefix(mount->mnt_dir, path) && strlen(mount->mnt_dir) >= max_length) {
            max_length = strlen(mount->mnt_dir);
            free(type);
            type = text_copy(mount->mnt_type);
        }
    endmntent(table);
    return type;
}

void filesystem_send_type(const char *records_path, const char *output_path) {
    AUTO_FREE char *path = text_copy(output_path);
    AUTO_FREE char *directory = *path ? realpath(dirname(path), nullptr) : nullptr;
    AUTO_FREE char *type = directory ? filesystem_find_type("/proc/self/mounts", directory) : nullptr;
    if (!type)
        return;
    AUTO_FREE Bytes line = {};
    worker_records_encode_filesystem(type, &line);
    channel_send_lines(records_path, &line);
}
