/* One file written by all ranks in rank order. */
#pragma once

#include "apps/lib/io/file_layout.h"

/* Collective. Concatenates the ranks' `text` in rank order. Replaces `path` atomically, by renaming a
 * temporary file. All ranks return the same status. */
[[nodiscard]] Status output_write(MPI_Comm comm, const char *path, ByteView text);

/* The same for any number of pieces, which keep their order within a section. Frees them and the array. */
[[nodiscard]] Status output_write_pieces(MPI_Comm comm, const char *path, Piece *pieces, size_t count);

/* Collective, for custom writers: creates an empty temporary file, calls `write_contents` on every rank,
 * and renames the file to `path` if all succeed. Messages name `path`. The writer must follow a
 * FileLayout. */
typedef Status (*OutputWriter)(MPI_Comm comm, const char *path, const char *temporary, void *context);
[[nodiscard]] Status output_replace_file(MPI_Comm comm, const char *path, OutputWriter write_contents,
                                         void *context);
