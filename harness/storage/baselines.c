#include "harness/storage/baselines.h"

#include "harness/util/files.h"
#include "harness/util/scope.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/stat.h>

static constexpr size_t MAX_METADATA_BYTES = 16 << 20;

bool baseline_matches_pattern(const char *name, const char *pattern) {
    return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

Status baseline_check_name(const char *name) {
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-");
    if (!length || name[length] || length > BASELINE_MAX_NAME_LENGTH || *name == '.' || *name == '-')
        return FAILURE(
            STATUS_BAD_INPUT,
            "'%s' cannot name a baseline; use up to %d letters, digits, '.', '_' and '-', like nightly-ib",
            name, BASELINE_MAX_NAME_LENGTH);
    return STATUS_OK;
}

MarkerState baseline_read_marker(const char *directory) {
    AUTO_FREE char *path = path_join(directory, BASELINE_MARKER), *text = nullptr;
    if (!file_exists(path) || file_read(path, MAX_METADATA_BYTES, &text, nullptr) ||
        !text_starts_with(text, BASELINE_MARKER_TEXT))
        return MARKER_ABSENT;
    return text_equals(text, BASELINE_MARKER_TEXT) ? MARKER_PLAIN : MARKER_WITH_NOTES;
}

Strings baseline_read_exclusions(const char *directory) {
    AUTO_FREE char *path = path_join(directory, BASELINE_EXCLUSIONS), *data = nullptr;
    Strings names = {};
    size_t size;
    if (file_exists(path) && !file_read(path, MAX_METADATA_BYTES, &data, &size))
        for (const char *name = data; name < data + size; name += strlen(name) + 1)
            strings_add(&names, name);
    return names;
}

Strings baseline_list_run_names(const char *directory) {
    AUTO(strings_free) Strings entries = directory_list(directory);
    AUTO(strings_free) Strings excluded = baseline_read_exclusions(directory);
    Strings names = {};
    EACH (entry, &entries) {
        AUTO_FREE char *path = path_join(directory, *entry);
        if (**entry != '.' && !strings_contain(&excluded, *entry) && directory_is_run(path))
            strings_add(&names, *entry);
    }
    return names;
}

Strings baseline_list_runs(const char *directory) {
    AUTO(strings_free) Strings names = baseline_list_run_names(directory);
    Strings paths = {};
    EACH (name, &names) {
        AUTO_FREE char *path = path_join(directory, *name);
        strings_add(&paths, path);
    }
    return paths;
}

bool directory_is_baseline(const char *directory) {
    if (baseline_read_marker(directory) == MARKER_ABSENT)
        return false;
    AUTO(strings_free) Strings names = baseline_list_run_names(directory);
    return names.count;
}

Strings baseline_list_stale_directories(const char *store, const char *kinds, const char *name) {
    AUTO(strings_free) Strings entries = directory_list(store);
    AUTO_FREE char *pattern = text_format(".%s-%s-" BASELINE_DIGITS, kinds, name);
    Strings paths = {};
    EACH (entry, &entries) {
        AUTO_FREE char *path = path_join(store, *entry);
        if (baseline_matches_pattern(*entry, pattern) && baseline_read_marker(path) != MARKER_ABSENT)
            strings_add(&paths, path);
    }
    return paths;
}

char *baseline_find_orphaned_directory(const char *store, const char *name) {
    AUTO(strings_free) Strings paths = baseline_list_stale_directories(store, "old", name);
    const char *latest = nullptr;
    time_t latest_time = 0;
    EACH (path, &paths) {
        struct stat metadata;
        if (directory_is_baseline(*path) && stat(*path, &metadata) == 0 && metadata.st_ctime >= latest_time) {
            latest = *path;
            latest_time = metadata.st_ctime;
        }
    }
    return latest ? text_copy(latest) : nullptr;
}

char *baseline_find_directory(const char *store, const char *name) {
    if (!*name || *name == '.' || strchr(name, '/'))
        return nullptr;
    AUTO_FREE char *directory = path_join(store, name);
    return directory_is_baseline(directory) ? text_copy(directory)
                                            : baseline_find_orphaned_directory(store, name);
}

bool baseline_exists(const char *store, const char *name) {
    AUTO_FREE char *directory = baseline_find_directory(store, name);
    return directory;
}

Strings baseline_list_names(const char *store) {
    AUTO(strings_free) Strings entries = directory_list(store);
    Strings names = {};
    EACH (entry, &entries) {
        char *name = *entry;
        if (baseline_matches_pattern(name, ".old-*-" BASELINE_DIGITS)) {
            *strrchr(name, '-') = '\0';
            name += strlen(".old-");
        }
        if (baseline_exists(store, name))
            strings_add_unique(&names, name);
    }
    strings_sort(&names);
    return names;
}

bool baseline_wait_for_lock(int descriptor, int operation) {
    int result;
    do
        result = flock(descriptor, operation);
    while (result != 0 && errno == EINTR);
    return result == 0;
}

int baseline_lock_shared(const char *directory) {
    AUTO_FREE char *path = path_join(directory, BASELINE_LOCK);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0)
        baseline_wait_for_lock(descriptor, LOCK_SH);
    return descriptor;
}
