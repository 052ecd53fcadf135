/* One file written through MPI's shared file pointer. */
#pragma once

#include "apps/lib/collectives/exchange.h"

/* Open MPI 4.1 and 5.0 overflow a buffer of 256 bytes with the path and its own suffixes. */
enum { ORDERED_MAX_PATH = 220 };

/* Rejects a path that ordered_write_file would reject, so that a job can check before it starts. */
[[nodiscard]] Status ordered_check_path(const char *path);

/* Collective. Concatenates the ranks' slices in rank order with MPI_File_write_ordered. Replaces `path`
 * atomically. All ranks return the same status. */
[[nodiscard]] Status ordered_write_file(MPI_Comm comm, const char *path, ByteView slice);
