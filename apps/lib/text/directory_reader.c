/* Calls getdents64 directly, because readdir would fetch a thousand entries where a range needs a few. */
#include "apps/lib/text/directory_reader.h"

#include "apps/lib/collectives/exchange.h"
#include "harness/util/scope.h"
#include "harness/util/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MIN_PARTITIONED_BYTES = 16 << 10, WHOLE_BATCH = 32 << 10, RANGE_BATCH = 2 << 10 };

static int open_directory(DirectoryPath directory) {
    AUTO_FREE char *path = text_format("%s%s", directory.prefix, directory.relative);
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* ext4 orders a large directory by a 63-bit hash, so a seek to any offset finds a nearby entry. That
 * entry's d_off is the valid offset of the next one. */
uint64_t directory_find_partition_start(DirectoryPath directory, uint64_t index, uint64_t parts) {
    if (!index)
        return DIRECTORY_START;
    AUTO_CLOSE int file = open_directory(directory);
    if (file < 0)
        return DIRECTORY_END;
    struct stat metadata;
    struct dirent64 entry;
    bool found = fstat(file, &metadata) == 0 && metadata.st_size >= MIN_PARTITIONED_BYTES &&
                 lseek(file, (off_t)partition_get_start(DIRECTORY_END, index, parts), SEEK_SET) >= 0 &&
                 syscall(SYS_getdents64, file, &entry, sizeof entry) > 0;
    return found ? (uint64_t)entry.d_off : DIRECTORY_END;
}

/* DT_REG also for a link to a regular file. Most file systems name the type, which saves a stat. */
static unsigned char resolve_entry_type(int file, const char *name, unsigned char type) {
    struct stat metadata;
    if (type == DT_UNKNOWN && fstatat(file, name, &metadata, AT_SYMLINK_NOFOLLOW) == 0)
        type = IFTODT(metadata.st_mode);
    if (type != DT_LNK && type != DT_UNKNOWN)
        return type;
    if (fstatat(file, name, &metadata, 0) == 0)
        return S_ISREG(metadata.st_mode) ? DT_REG : DT_LNK;
    /* What may be a file stays in the list, and is reported when it cannot be read. */
    return errno == ENOENT || errno == ELOOP || errno == ENOTDIR ? DT_LNK : DT_REG;
}

static void add_entry(int file, const char *relative, const struct dirent64 *entry, Bytes *paths) {
    const char *name = entry->d_name;
    unsigned char type = resolve_entry_type(file, name, entry->d_type);
    if (type != DT_REG && (type != DT_DIR || text_equals(name, ".") || text_equals(name, "..")))
        return;
    RESERVE(paths, strlen(relative) + strlen(name) + 2);
    char *end = stpcpy(stpcpy(paths->items + paths->count, relative), name);
    paths->count = (size_t)(stpcpy(end, type == DT_DIR ? "/" : "") + 1 - paths->items);
}

/* Sets errno if it fails. */
static bool read_entries(int file, const char *relative, uint64_t to, Bytes *paths) {
    alignas(struct dirent64) char batch[WHOLE_BATCH];
    long size;
    while ((size = syscall(SYS_getdents64, file, batch, to == DIRECTORY_END ? WHOLE_BATCH : RANGE_BATCH)) > 0)
        for (const char *at = batch; at < batch + size;) {
            const struct dirent64 *entry = (const struct dirent64 *)at;
            add_entry(file, relative, entry, paths);
            if (to != DIRECTORY_END && (uint64_t)entry->d_off == to)
                return true;
            at += entry->d_reclen;
        }
    if (size == 0 && to != DIRECTORY_END)
        errno = ESPIPE;
    return size == 0 && to == DIRECTORY_END;
}

Status directory_read_range(DirectoryPath directory, uint64_t from, uint64_t to, Bytes *paths) {
    if (from == to)
        return STATUS_OK;
    AUTO_CLOSE int file = open_directory(directory);
    if (file < 0 || (from != DIRECTORY_START && lseek(file, (off_t)from, SEEK_SET) < 0) ||
        !read_entries(file, directory.relative, to, paths))
        return FAILURE_ERRNO(STATUS_BAD_INPUT, "cannot read %s%s", directory.prefix, directory.relative);
    return STATUS_OK;
}
