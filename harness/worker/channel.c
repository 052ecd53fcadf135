#include "harness/worker/channel.h"

#include "harness/util/failure.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"

#include <fcntl.h>
#include <mpi.h>
#include <poll.h>

static constexpr int FORWARDING_MILLISECONDS = 100;

void channel_abort_launch(Status status) {
    if (!*error_get_message())
        error_set("a hook failed without a message; pass one from another thread with error_save");
    /* If the failure file is not writable, the launcher needs time to forward standard error. */
    if (!failure_send(status))
        poll(nullptr, 0, FORWARDING_MILLISECONDS);
    MPI_Abort(MPI_COMM_WORLD, (int)status);
    _exit((int)status);
}

void channel_abort_on_error(Status status) {
    if (status)
        channel_abort_launch(status);
}

void channel_send_lines(const char *records_path, const Bytes *lines) {
    int file = open(records_path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0 || !file_write_all(file, lines->items, lines->count) || close(file) != 0)
        channel_abort_launch(
            FAILURE_ERRNO(STATUS_FAILED, "rank 0 cannot write its results to %s", records_path));
}

void channel_send_point(const char *records_path, const Measurement *measurement) {
    AUTO_FREE Bytes line = {};
    worker_records_encode_point(measurement, &line);
    channel_send_lines(records_path, &line);
}
