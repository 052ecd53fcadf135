#include "harness/report/renderers/previous_report.h"

#include "harness/storage/report_digests.h"
#include "harness/util/digest.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"
#include "harness/util/string_map.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static constexpr char INDEX[] = "index.html";

/* nullptr if `path` does not exist. */
static const char *compute_digest(const char *path) {
    uint64_t digest = 0;
    return digest_hash_file(path, &digest) || file_exists(path) ? digest_format(digest) : nullptr;
}

/* The stored list must not be able to name a file outside the report. */
static bool is_report_file(const char *file) {
    const char *slash = strrchr(file, '/');
    return text_equals(file, INDEX) ||
           ((text_starts_with(file, "figures/") || text_starts_with(file, "tables/")) &&
            slash == strchr(file, '/'));
}

static bool is_placeholder(const char *path) {
    struct stat metadata;
    return lstat(path, &metadata) == 0 && S_ISREG(metadata.st_mode) && metadata.st_size == 0;
}

/* A symbolic link counts as edited, and so does any file if `recorded_digest` is nullptr. */
static bool is_edited(const char *directory, const char *file, const char *recorded_digest) {
    AUTO_FREE char *path = text_format("%s/%s", directory, file);
    struct stat metadata;
    if (lstat(path, &metadata) != 0 || is_placeholder(path))
        return false;
    return !S_ISREG(metadata.st_mode) || !recorded_digest ||
           !text_equals(compute_digest(path), recorded_digest);
}

/* The files of one figure or table share the part before the dot. */
static char *copy_stem(const char *file) {
    return text_format("%.*s", (int)strcspn(file, "."), file);
}

static mode_t get_directory_mode(const char *directory, const char *name) {
    AUTO_FREE char *path = text_format("%s/%s", directory, name);
    struct stat metadata;
    mode_t mode = stat(path, &metadata) == 0 ? metadata.st_mode : ACCESSPERMS;
    return mode & ACCESSPERMS;
}

/* Its mode is at most that of figures/ and tables/, where its files come from. */
static Status create_backup_directory(const char *directory, char **backup_directory) {
    for (int number = 1; !*backup_directory || file_exists(*backup_directory); number++) {
        free(*backup_directory);
        *backup_directory = text_format("%s/edited-%d", directory, number);
    }
    mode_t mode = get_directory_mode(directory, "figures") & get_directory_mode(directory, "tables");
    if (mkdir(*backup_directory, mode | S_IRWXU) != 0)
        return FAILURE_ERRNO(STATUS_BAD_INPUT, "cannot create the directory %s", *backup_directory);
    log_message("files that may have been changed since the last report move to %s", *backup_directory);
    return STATUS_OK;
}

/* Makes `path` a new, empty file with the permissions of `model`, which may be `path` itself. Its owner may
 * write it, since gnuplot writes in place. Fails with errno set. */
static bool create_placeholder(const char *path, const char *model) {
    AUTO_FREE char *temporary = text_format("%s.%d.part", path, getpid());
    int descriptor = file_create_temporary(temporary, model);
    struct stat metadata;
    bool created = descriptor >= 0 && close(descriptor) == 0 && file_copy_permissions(model, temporary) &&
                   stat(temporary, &metadata) == 0 &&
                   (metadata.st_mode & S_IWUSR || chmod(temporary, metadata.st_mode | S_IWUSR) == 0) &&
                   rename(temporary, path) == 0;
    if (!created && descriptor >= 0)
        unlink(temporary);

    return created;
}

static Status clear_file(const char *directory, const char *file, const char *backup_directory,
                         bool is_rewritten) {
    AUTO_FREE char *path = text_format("%s/%s", directory, file),
                   *backup_path =
                       backup_directory ? text_format("%s/%s", backup_directory, basename(file)) : nullptr;
    struct stat metadata;
    bool exists = lstat(path, &metadata) == 0, cleared = true;
    if (exists && backup_path)
        cleared = rename(path, backup_path) == 0 && (!is_rewritten || create_placeholder(path, backup_path));
    else if (exists && !is_rewritten)
        cleared = unlink(path) == 0;
    else if (exists && !text_equals(file, INDEX)) /* the old page stays until the new one is complete */
        cleared = create_placeholder(path, path);
    return cleared ? STATUS_OK : FAILURE_ERRNO(STATUS_BAD_INPUT, "cannot replace %s", path);
}

Status previous_report_clear_files(const char *directory, const Strings *files) {
    AUTO(string_map_free) StringMap all_files = {}, edited_stems = {};
    string_map_add(&all_files, INDEX);
    EACH (file, files)
        string_map_add(&all_files, *file);
    size_t rewritten_count = all_files.keys.count;
    AUTO_FREE Settings recorded = report_digests_read(directory);
    AUTO_FREE const char **digests = memory_allocate(rewritten_count + recorded.count, sizeof *digests);
    EACH (entry, &recorded)
        if (is_report_file(entry->name))
            digests[string_map_intern(&all_files, entry->name)] = entry->value;
    for (size_t index = 0; index < all_files.keys.count; index++)
        if (is_edited(directory, all_files.keys.items[index], digests[index])) {
            AUTO_FREE char *stem = copy_stem(all_files.keys.items[index]);
            string_map_add(&edited_stems, stem);
        }
    AUTO_FREE char *backup_directory = nullptr;
    if (edited_stems.keys.count)
        TRY(create_backup_directory(directory, &backup_directory));
    for (size_t index = 0; index < all_files.keys.count; index++) {
        const char *file = all_files.keys.items[index];
        AUTO_FREE char *stem = copy_stem(file);
        TRY(clear_file(directory, file,
                       string_map_find(&edited_stems, stem) >= 0 ? backup_directory : nullptr,
                       index < rewritten_count));
    }
    return STATUS_OK;
}

static void record_file(Settings *digests, const char *directory, const char *file) {
    AUTO_FREE char *path = text_format("%s/%s", directory, file);
    if (is_placeholder(path)) {
        unlink(path);
        return;
    }
    const char *digest = compute_digest(path);
    if (digest)
        PUSH(digests, (Setting){text_intern(file), digest});
}

Status previous_report_record_files(const char *directory, const Strings *files) {
    AUTO_FREE Settings digests = {};
    record_file(&digests, directory, INDEX);
    EACH (file, files)
        record_file(&digests, directory, *file);
    return report_digests_write(directory, &digests);
}
