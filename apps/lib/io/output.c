#include "apps/lib/io/output.h"

#include "harness/meter.h"
#include "harness/util/files.h"
#include "harness/util/huge_pages.h"
#include "harness/util/output_path.h"
#include "harness/util/scope.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MIN_PREALLOCATION_BYTES = 1 << 20, MAX_WRITE_BYTES = 8 << 20 };

typedef struct {
    const Piece *pieces;
    size_t count;
    bool releases_pages; /* frees written text, so that the page cache can reuse its memory */
} Contents;

static bool write_range(int file, const FileRange *range, bool releases_pages) {
    const char *body = range->body.data, *unreleased = body;
    size_t size = range->body.size;
    /* Preallocation makes the writes cheaper. A real failure is reported by the writes. */
    if (size >= MIN_PREALLOCATION_BYTES)
        fallocate(file, 0, (off_t)range->offset, (off_t)size);
    bool written = !size || lseek(file, (off_t)range->offset, SEEK_SET) >= 0;
    for (size_t done = 0, step; done < size && written; done += step) {
        step = size - done < MAX_WRITE_BYTES ? size - done : MAX_WRITE_BYTES;
        written = file_write_all(file, body + done, step);
        if (written && releases_pages)
            unreleased = huge_pages_release(unreleased, body + done + step);
    }
    return written && file_write_all(file, range->tail.items, range->tail.count);
}

/* Plain writes, because Open MPI 4.1's MPI-IO hides write errors and overflows on long paths. */
static Status write_pieces(MPI_Comm comm, const char *path, const char *temporary, void *context) {
    const Contents *contents = context;
    AUTO(file_layout_free) FileLayout layout = file_layout_create(comm, contents->pieces, contents->count);
    int file = open(temporary, O_WRONLY | O_CLOEXEC);
    bool written = file >= 0;
    for (size_t i = 0; i < layout.count && written; i++)
        written = write_range(file, &layout.items[i], contents->releases_pages);
    Status status = written ? STATUS_OK : FAILURE_ERRNO(STATUS_FAILED, "cannot write %s", path);
    if (file >= 0 && close(file) != 0)
        status = FAILURE_ERRNO(STATUS_FAILED, "cannot write %s", path);

    return status;
}

/* Collective. The name is never reused: an NFS client's cache could still map it to the previous output. */
static char *choose_temporary_path(MPI_Comm comm, const char *target) {
    uint32_t suffix = 0;
    if (exchange_get_rank(comm) == 0 && getrandom(&suffix, sizeof suffix, GRND_NONBLOCK) < 0)
        suffix = (uint32_t)(uint64_t)(1e9 * meter_now());
    exchange_reduce(comm, &suffix, 1, MPI_UINT32_T, MPI_BOR);
    return text_format("%s.%08" PRIx32 ".part", target, suffix);
}

/* Returns the file that `path` links to, or a copy of `path`. */
static char *resolve_target(const char *path) {
    struct stat metadata;
    bool is_link = lstat(path, &metadata) == 0 && S_ISLNK(metadata.st_mode);
    return is_link ? path_resolve_links(path) : text_copy(path);
}

static Status create_temporary_file(const char *path, const char *temporary) {
    AUTO_CLOSE int file = file_create_temporary(temporary, path);
    if (file < 0)
        return FAILURE_ERRNO(STATUS_FAILED, "cannot write %s", path);
    return STATUS_OK;
}

/* Opening a directory makes an NFS client drop its stale entries, so that this host sees the new `path`. */
static void revalidate_parent_directory(const char *path) {
    AUTO_FREE char *copy = text_copy(path);
    AUTO_CLOSE int directory = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

Status output_replace_file(MPI_Comm comm, const char *path, OutputWriter write_contents, void *context) {
    Activity before = meter_activity(ACTIVITY_IO);
    bool is_root = exchange_get_rank(comm) == 0;
    AUTO_FREE char *target = resolve_target(path);
    AUTO_FREE char *temporary = choose_temporary_path(comm, target);
    Status status =
        exchange_agree_on_status(comm, is_root ? create_temporary_file(path, temporary) : STATUS_OK);
    if (!status)
        status = exchange_agree_on_status(comm, write_contents(comm, path, temporary, context));
    if (!status && is_root && !file_replace(temporary, target))
        status = FAILURE_ERRNO(STATUS_FAILED, "cannot write %s", path);
    if (status && is_root)
        unlink(temporary);
    status = exchange_agree_on_status(comm, status);
    if (!status && !is_root)
        revalidate_parent_directory(target);

    meter_activity(before);
    return status;
}

Status output_write(MPI_Comm comm, const char *path, ByteView text) {
    Piece piece = {.text = {(char *)text.data, text.size, text.size}};
    return output_replace_file(comm, path, write_pieces, &(Contents){&piece, 1, .releases_pages = false});
}

Status output_write_pieces(MPI_Comm comm, const char *path, Piece *pieces, size_t count) {
    Status status =
        output_replace_file(comm, path, write_pieces, &(Contents){pieces, count, .releases_pages = true});
    for (size_t i = 0; i < count; i++)
        free(pieces[i].text.items);
    free(pieces);
    return status;
}
