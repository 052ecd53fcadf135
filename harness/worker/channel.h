/* How ranks report to the driver: records go to a file, and errors as harness/util/failure.h describes. */
#pragma once

#include "harness/protocol/worker_records.h"

/* Sends error_get_message() and calls MPI_Abort on MPI_COMM_WORLD. The driver prints the first message. */
[[noreturn]] void channel_abort_launch(Status status);
/* Calls channel_abort_launch unless `status` is STATUS_OK. */
void channel_abort_on_error(Status status);
/* For rank 0: appends encoded records to the file. A failure aborts the launch. */
void channel_send_lines(const char *records_path, const Bytes *lines);
void channel_send_point(const char *records_path, const Measurement *measurement);
