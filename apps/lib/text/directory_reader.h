/* Reads a directory, or a range of its entries, so that ranks can list a large one in parallel. Nothing
 * here is collective. */
#pragma once

#include "harness/util/error.h"
#include "harness/util/memory.h"

#include <stdint.h>

/* An offset in a directory is the file system's d_off cookie. */
constexpr uint64_t DIRECTORY_START = 0;
constexpr uint64_t DIRECTORY_END = INT64_MAX;

typedef struct {
    const char *prefix, *relative; /* together they are its path; `relative` is empty or ends in a slash */
} DirectoryPath;

/* The start offset of partition `index` of `parts`. It is DIRECTORY_END for all but partition 0 if the
 * directory is small, or its file system does not order entries by hash. */
uint64_t directory_find_partition_start(DirectoryPath directory, uint64_t index, uint64_t parts);

/* Appends the relative paths of the files and directories between the offsets `from` and `to`. Each ends
 * in NUL, and a directory's in a slash before that. Fails unless reading from `from` reaches exactly `to`, so
 * adjacent ranges that succeed cover the directory exactly once. */
[[nodiscard]] Status directory_read_range(DirectoryPath directory, uint64_t from, uint64_t to, Bytes *paths);
