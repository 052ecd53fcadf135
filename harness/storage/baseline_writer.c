/* Network file systems can neither exchange directories nor replace several files at once. So runs never
 * move: a list of excluded runs says which do not count, and one rename of that list commits a replacement.
 */
#include "harness/storage/baseline_writer.h"

#include "harness/storage/record_schemas.h"
#include "harness/storage/run_copy.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char TIMESTAMP_PATTERN[] =
    BASELINE_DIGITS "-" BASELINE_DIGITS "-" BASELINE_DIGITS "T" BASELINE_DIGITS;
static const char COPY_PATTERN[] =
    BASELINE_DIGITS "-" BASELINE_DIGITS "-" BASELINE_DIGITS "T" BASELINE_DIGITS "-" BASELINE_DIGITS;
static const char STAGING_PATTERN[] = ".copy-" BASELINE_DIGITS;
static const char PARTIAL_FILE_PATTERN[] =
    "@(run.jsonl|launches.jsonl|samples.jsonl)." BASELINE_DIGITS ".part";

static constexpr size_t MAX_SAMPLES_BYTES = (size_t)1 << 31;

/* Some file systems cannot sync a directory; they order their metadata themselves. */
static void sync_directory(const char *directory) {
    AUTO_CLOSE int descriptor = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0)
        fsync(descriptor);
}

static Status write_synced_file(const char *directory, const char *name, const void *data, size_t size) {
    AUTO_FREE char *path = path_join(directory, name);
    AUTO_CLOSE int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0 || !file_write_all(descriptor, data, size) || fsync(descriptor) != 0)
        return FAILURE_ERRNO(STATUS_FAILED, "cannot write %s", path);
    return STATUS_OK;
}

static void remove_file(const char *directory, const char *name) {
    AUTO_FREE char *path = path_join(directory, name);
    unlink(path);
}

/* Deletes the files that mpimeter puts in a run's copy or a staging directory, and that too if it is then
 * empty. A symbolic link is the user's. */
static void remove_copy(const char *path, bool staging) {
    struct stat metadata;
    if (lstat(path, &metadata) != 0 || !S_ISDIR(metadata.st_mode))
        return;
    for (size_t index = 0; index < COUNT_OF(run_file_names); index++)
        remove_file(path, run_file_names[index]);
    AUTO(strings_free) Strings names = staging ? directory_list(path) : (Strings){};
    EACH (name, &names)
        if (text_equals(*name, BASELINE_MARKER) || text_equals(*name, BASELINE_EXCLUSIONS) ||
            baseline_matches_pattern(*name, PARTIAL_FILE_PATTERN))
            remove_file(path, *name);
    rmdir(path);
}

/* Processes on different hosts may have the same PID. */
static Status create_staging_directory(const char *directory, char **path) {
    for (long number = getpid();; number++) {
        free(*path);
        *path = text_format("%s/.copy-%ld", directory, number);
        if (mkdir(*path, 0777) == 0)
            return STATUS_OK;
        if (errno != EEXIST)
            return FAILURE_ERRNO(STATUS_FAILED, "cannot write to the baseline %s", directory);
    }
}

static Status install_file(const char *directory, const char *name, const void *data, size_t size) {
    AUTO_FREE char *staging = nullptr;
    TRY(create_staging_directory(directory, &staging));
    AUTO_FREE char *source = path_join(staging, name), *target = path_join(directory, name);
    Status status = write_synced_file(staging, name, data, size);
    if (!status && rename(source, target) != 0)
        status = FAILURE_ERRNO(STATUS_FAILED, "cannot write %s", target);
    remove_copy(staging, true);
    sync_directory(directory);
    return status;
}

static Status write_exclusions(const char *directory, const Strings *names) {
    AUTO_FREE Bytes data = {};
    EACH (name, names)
        bytes_append(&data, *name, strlen(*name) + 1);
    return install_file(directory, BASELINE_EXCLUSIONS, data.items, data.count);
}

/* Deletes the excluded runs that are copies. Those that the user put there stay, and stay excluded. */
static Status remove_excluded_runs(const char *directory) {
    AUTO(strings_free) Strings names = baseline_read_exclusions(directory), remaining = {};
    EACH (name, &names) {
        AUTO_FREE char *path = path_join(directory, *name);
        if (baseline_matches_pattern(*name, COPY_PATTERN))
            remove_copy(path, false);
        if (directory_is_run(path))
            strings_add(&remaining, *name);
    }
    if (names.count)
        sync_directory(directory);
    if (!remaining.count)
        remove_file(directory, BASELINE_EXCLUSIONS);
    else if (remaining.count < names.count)
        TRY(write_exclusions(directory, &remaining));
    return STATUS_OK;
}

/* Each is renamed first: where locks do not reach across hosts, a writer that still uses it then fails, and
 * does not install half a run. */
static void remove_staging_directories(const char *directory) {
    AUTO(strings_free) Strings names = directory_list(directory);
    EACH (name, &names) {
        AUTO_FREE char *path = path_join(directory, *name), *renamed = nullptr;
        if (!baseline_matches_pattern(*name, STAGING_PATTERN) ||
            create_staging_directory(directory, &renamed))
            continue;
        if (rename(path, renamed) == 0)
            remove_copy(renamed, true);
        else
            rmdir(renamed);
    }
}

/* For a baseline that has no runs. The marker goes last, so that a kill leaves a directory that is known. */
static void remove_metadata_files(const char *directory) {
    if (baseline_read_marker(directory) == MARKER_PLAIN) {
        remove_file(directory, BASELINE_MARKER);
        remove_file(directory, BASELINE_EXCLUSIONS);
    }
    remove_file(directory, BASELINE_LOCK);
}

/* Without a marker it may hold only what a killed writer leaves. The marker is read last, since another
 * writer may be starting the baseline. */
static Status check_ownership(const char *directory) {
    AUTO(strings_free) Strings names = directory_list(directory);
    EACH (name, &names)
        if (!text_equals(*name, BASELINE_LOCK) && !baseline_matches_pattern(*name, STAGING_PATTERN))
            return baseline_read_marker(directory) != MARKER_ABSENT
                       ? STATUS_OK
                       : FAILURE(STATUS_BAD_INPUT,
                                 "%s is not a baseline, and holds %s; choose another name, or move that away",
                                 directory, *name);
    return STATUS_OK;
}

static bool is_same_file(int descriptor, const char *path) {
    struct stat opened, named;
    return fstat(descriptor, &opened) == 0 && stat(path, &named) == 0 && opened.st_ino == named.st_ino;
}

/* The kernel releases the lock of a killed process. The writer before this one may delete the lock file. */
static Status lock_writer(BaselineWriter *writer) {
    AUTO_FREE char *path = path_join(writer->directory, BASELINE_LOCK);
    for (;;) {
        TRY(check_ownership(writer->directory));
        TRY(directory_create(writer->directory));
        writer->lock = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        if (writer->lock < 0 && errno == ENOENT)
            continue;
        /* Another user of the group created it. Only NFS needs write access for an exclusive lock. */
        if (writer->lock < 0 && errno == EACCES && file_exists(path))
            writer->lock = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
        if (writer->lock < 0)
            return FAILURE_ERRNO(STATUS_BAD_INPUT, "cannot write to the baseline %s", writer->directory);
        writer->locked = baseline_wait_for_lock(writer->lock, LOCK_EX);
        if (is_same_file(writer->lock, path))
            return STATUS_OK;
        close(writer->lock);
        writer->lock = -1;
    }
}

/* Another writer may restore it first. */
static Status restore_orphaned_directory(const char *store, const char *name, const char *directory) {
    AUTO_FREE char *found = baseline_find_directory(store, name);
    if (!found || text_equals(found, directory))
        return STATUS_OK;
    if (rename(found, directory) == 0)
        log_message("restored the baseline %s from %s, where an interrupted replacement left it", directory,
                    found);
    else if (errno != ENOENT)
        return FAILURE_ERRNO(STATUS_BAD_INPUT, "cannot restore the baseline %s from %s", directory, found);
    return STATUS_OK;
}

Status baseline_open_writer(const char *store, const char *name, BaselineWriter *writer) {
    *writer = (BaselineWriter){.directory = path_join(store, name), .lock = -1};
    TRY(baseline_check_name(name));
    TRY(restore_orphaned_directory(store, name, writer->directory));
    TRY(lock_writer(writer));
    if (baseline_read_marker(writer->directory) == MARKER_ABSENT)
        TRY(install_file(writer->directory, BASELINE_MARKER, BASELINE_MARKER_TEXT,
                         strlen(BASELINE_MARKER_TEXT)));
    /* Without a lock, what seems to be left from a killed writer may be a running one's. */
    if (!writer->locked)
        return STATUS_OK;
    remove_staging_directories(writer->directory);
    return remove_excluded_runs(writer->directory);
}

void baseline_close_writer(BaselineWriter *writer) {
    if (writer->lock >= 0) {
        bool empty = writer->locked && !directory_is_baseline(writer->directory);
        if (empty)
            remove_metadata_files(writer->directory);
        /* NFS keeps a deleted file in its directory while it is open. */
        close(writer->lock);
        if (empty)
            rmdir(writer->directory);
    }
    free(writer->directory);
    *writer = (BaselineWriter){.lock = -1};
}

static Status check_runs(const Runs *runs) {
    EACH (run, runs) {
        bool timed = false;
        EACH (result, &run->results)
            timed |= !result->error;
        if (!run->complete)
            return FAILURE(STATUS_BAD_INPUT, "%s is incomplete; finish it with `mpimeter run --resume` first",
                           run->path);
        if (!timed)
            return FAILURE(STATUS_BAD_INPUT, "%s holds no times, so it cannot be a baseline", run->path);
    }
    return STATUS_OK;
}

static Status write_run_files(const Run *run, const char *directory) {
    AUTO_FREE Bytes events = {}, launches = {};
    TRY(run_copy_redacted_lines(run->path, &events, &launches));
    TRY(write_synced_file(directory, EVENTS_FILE, events.items, events.count));
    TRY(write_synced_file(directory, LAUNCHES_FILE, launches.items, launches.count));
    AUTO_FREE char *samples_path = path_join(run->path, SAMPLES_FILE), *samples = nullptr;
    if (!file_exists(samples_path))
        return STATUS_OK;
    size_t size;
    TRY(file_read(samples_path, MAX_SAMPLES_BYTES, &samples, &size));
    return write_synced_file(directory, SAMPLES_FILE, samples, size);
}

static Status copy_run(const Run *run, const char *directory, const char *name) {
    AUTO_FREE char *staging = nullptr, *target = path_join(directory, name);
    TRY(create_staging_directory(directory, &staging));
    Status status = write_run_files(run, staging);
    sync_directory(staging);
    if (!status && rename(staging, target) != 0)
        status = FAILURE_ERRNO(STATUS_FAILED, "cannot make %s", target);
    if (status)
        remove_copy(staging, true);
    sync_directory(directory);
    return status;
}

/* A copy is named for its run's start, as 2027-01-02T100000-1. */
static char *format_timestamp(const Run *run) {
    char *timestamp = text_copy(run->header.started), *end = timestamp;
    for (const char *character = timestamp; *character; character++)
        if (strchr("0123456789-T", *character))
            *end++ = *character;
    *end = '\0';
    if (end - timestamp <= BASELINE_MAX_NAME_LENGTH && baseline_matches_pattern(timestamp, TIMESTAMP_PATTERN))
        return timestamp;
    free(timestamp);
    return text_copy("0000-00-00T000000");
}

/* Appends to `reserved` a name for the run's copy that neither it nor the directory holds. */
static const char *reserve_name(const char *directory, const Run *run, Strings *reserved) {
    AUTO_FREE char *timestamp = format_timestamp(run);
    for (int number = 1;; number++) {
        AUTO_FREE char *name = text_format("%s-%d", timestamp, number), *path = path_join(directory, name);
        struct stat metadata;
        if (!strings_contain(reserved, name) && lstat(path, &metadata) != 0) {
            strings_add(reserved, name);
            return reserved->items[reserved->count - 1];
        }
    }
}

static bool contains_copy(const char *directory, const Run *run) {
    AUTO_FREE char *timestamp = format_timestamp(run);
    AUTO(strings_free) Strings names = baseline_list_run_names(directory);
    EACH (name, &names) {
        AUTO_FREE char *path = path_join(directory, *name);
        AUTO(runs_free) Runs copy = {};
        if (text_starts_with(*name, timestamp) && !runs_append_run(&copy, path) &&
            run_is_copy(copy.items, run))
            return true;
    }
    return false;
}

Status baseline_add_runs(const BaselineWriter *writer, const Runs *runs) {
    TRY(check_runs(runs));
    AUTO(strings_free) Strings reserved = baseline_read_exclusions(writer->directory);
    EACH (run, runs)
        if (contains_copy(writer->directory, run))
            log_message("%s is in the baseline already", run->path);
        else
            TRY(copy_run(run, writer->directory, reserve_name(writer->directory, run, &reserved)));
    return STATUS_OK;
}

static Status swap_runs(const char *directory, const Runs *runs) {
    AUTO(strings_free)
    Strings old_names = baseline_list_run_names(directory), before = baseline_read_exclusions(directory),
            after = baseline_read_exclusions(directory);
    size_t first_new = before.count;
    EACH (run, runs)
        reserve_name(directory, run, &before);
    TRY(write_exclusions(directory, &before));
    for (size_t index = 0; index < runs->count; index++)
        TRY(copy_run(&runs->items[index], directory, before.items[first_new + index]));
    AUTO(strings_free) Strings entries = directory_list(directory);
    for (size_t index = first_new; index < before.count; index++)
        if (!strings_contain(&entries, before.items[index]))
            return FAILURE(STATUS_FAILED, "another process changed the baseline %s; try again", directory);
    strings_extend(&after, &old_names);
    return write_exclusions(directory, &after);
}

Status baseline_replace_runs(const BaselineWriter *writer, const Runs *runs) {
    TRY(check_runs(runs));
    Status status = swap_runs(writer->directory, runs);
    if (remove_excluded_runs(writer->directory))
        log_message("%s", error_get_message());
    return status;
}

/* Deletes all that mpimeter wrote, except what remove_metadata_files does. */
static Status clear_directory(const char *directory) {
    TRY(swap_runs(directory, &(Runs){}));
    remove_staging_directories(directory);
    return remove_excluded_runs(directory);
}

/* Stale directories go first, or they would be mistaken for an orphaned baseline afterwards. */
static Status clear_baseline(const char *store, const char *name) {
    AUTO(baseline_close_writer) BaselineWriter writer = {.lock = -1};
    TRY(baseline_open_writer(store, name, &writer));
    AUTO(strings_free) Strings stale_paths = baseline_list_stale_directories(store, "@(old|new)", name);
    EACH (path, &stale_paths) {
        TRY(clear_directory(*path));
        remove_metadata_files(*path);
        rmdir(*path);
    }
    TRY(clear_directory(writer.directory));
    if (!writer.locked)
        remove_metadata_files(writer.directory);
    return STATUS_OK;
}

Status baseline_remove(const char *store, const char *name) {
    TRY(baseline_check_name(name));
    AUTO_FREE char *directory = path_join(store, name);
    if (baseline_read_marker(directory) == MARKER_ABSENT && !baseline_exists(store, name))
        return FAILURE(STATUS_BAD_INPUT, "%s holds no baseline '%s'; `mpimeter baseline list` names them",
                       store, name);
    TRY(clear_baseline(store, name));
    if (rmdir(directory) != 0 && file_exists(directory))
        log_message(
            "the baseline is removed, but %s stays: it holds files that mpimeter did not write or cannot "
            "delete",
            directory);
    return STATUS_OK;
}
