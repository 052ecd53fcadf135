#include "apps/schemes/ordered.h"

#include "apps/lib/io/output.h"
#include "harness/meter.h"
#include "harness/util/scope.h"
#include "harness/util/text.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#ifdef SIMULATED
/* SimGrid's MPI_File_open aborts on a host without a simulated disk, and would write no real file. */

Status ordered_check_path(const char *) {
    return STATUS_OK;
}

Status ordered_write_file(MPI_Comm comm, const char *path, ByteView slice) {
    return output_write(comm, path, slice);
}

#else

Status ordered_check_path(const char *path) {
    if (strlen(path) > ORDERED_MAX_PATH)
        return FAILURE(STATUS_BAD_INPUT,
                       "%s is too deep for MPI-IO; choose an --out with a shorter full path", path);
    return STATUS_OK;
}

static Status mpi_code_to_status(int code, const char *path) {
    if (code == MPI_SUCCESS)
        return STATUS_OK;
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, text, &length);
    return FAILURE(STATUS_FAILED, "cannot write %s: %s", path, text);
}

static uint64_t clamp_value(uint64_t value, uint64_t low, uint64_t high) {
    return value < low ? low : value > high ? high : value;
}

/* Counts are ints, so each call writes one window of the file: the part of each slice that lies in it. */
static Status write_windows(MPI_File file, const char *path, ByteView slice, uint64_t offset,
                            uint64_t total) {
    Status status = STATUS_OK;
    for (uint64_t window = 0; window < total; window += exchange_chunk_bytes) {
        uint64_t from = clamp_value(window, offset, offset + slice.size) - offset;
        uint64_t to = clamp_value(window + exchange_chunk_bytes, offset, offset + slice.size) - offset;
        const char *data = to > from ? (const char *)slice.data + from : "";
        int code = MPI_File_write_ordered(file, data, (int)(to - from), MPI_BYTE, MPI_STATUS_IGNORE);
        if (!status)
            status = mpi_code_to_status(code, path);
    }
    return status;
}

/* Open MPI 4.1 reports a failed write as a success with a full count, and a later slice can hide the gap
 * from the file's size, so the slice is read back and compared. */
static Status verify_slice(const char *path, const char *temporary, ByteView slice, uint64_t offset,
                           bool on_nfs) {
    enum { BLOCK = 1 << 18 };
    AUTO_CLOSE int file = open(temporary, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return FAILURE_ERRNO(STATUS_FAILED, "cannot check %s", path);
    if (on_nfs) /* reads the server's copy */
        posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
    AUTO_FREE char *block = memory_reallocate(nullptr, BLOCK, 1);
    size_t done = 0;
    for (ssize_t actual; done < slice.size; done += (size_t)actual) {
        actual = pread(file, block, clamp_value(slice.size - done, 0, BLOCK), (off_t)(offset + done));
        if (actual <= 0 || memcmp(block, (const char *)slice.data + done, (size_t)actual) != 0)
            break;
    }

    if (done < slice.size)
        return FAILURE(STATUS_FAILED, "cannot write %s: MPI-IO lost data; check the free space and quota",
                       path);
    return STATUS_OK;
}

/* Collective. Whether any rank reaches `path` through NFS. */
static bool is_on_nfs(MPI_Comm comm, const char *path) {
    struct statfs file_system;
    int on_nfs = statfs(path, &file_system) == 0 && file_system.f_type == NFS_SUPER_MAGIC;
    exchange_reduce(comm, &on_nfs, 1, MPI_INT, MPI_MAX);
    return on_nfs;
}

static Status write_slice(MPI_Comm comm, const char *path, const char *temporary, ByteView slice,
                          uint64_t offset, uint64_t total) {
    bool on_nfs = is_on_nfs(comm, temporary);
    MPI_Info hints;
    MPI_Info_create(&hints);
    /* Collective buffering repartitions the file among its aggregators, without regard to pages. */
    if (on_nfs)
        MPI_Info_set(hints, "cb_nodes", "1");
    MPI_File file;
    int opened = MPI_File_open(comm, temporary, MPI_MODE_WRONLY, hints, &file);
    MPI_Info_free(&hints);
    TRY(exchange_agree_on_status(comm, mpi_code_to_status(opened, path)));
    Status status = write_windows(file, path, slice, offset, total);
    int closed = MPI_File_close(&file);
    TRY(exchange_agree_on_status(comm, status ? status : mpi_code_to_status(closed, path)));
    meter_phase("check");
    return verify_slice(path, temporary, slice, offset, on_nfs);
}

static Status write_verified_file(MPI_Comm comm, const char *path, const char *temporary, void *context) {
    const ByteView *text = context;
    AUTO(file_layout_free)
    FileLayout layout = file_layout_create(comm, &(Piece){.text = {(char *)text->data, text->size, 0}}, 1);
    const FileRange *range = &layout.items[0];
    ByteView slice = range->body;
    AUTO_FREE Bytes joined = {};
    if (range->tail.count) {
        RESERVE(&joined, slice.size + range->tail.count);
        bytes_append(&joined, slice.data, slice.size);
        bytes_append(&joined, range->tail.items, range->tail.count);
        slice = (ByteView){joined.items, joined.count};
    }
    return write_slice(comm, path, temporary, slice, range->offset, layout.file_size);
}

Status ordered_write_file(MPI_Comm comm, const char *path, ByteView slice) {
    TRY(ordered_check_path(path));
    return output_replace_file(comm, path, write_verified_file, &slice);
}

#endif
