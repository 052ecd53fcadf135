/* What the fuzz targets share. Each fuzz_NAME.c links with libFuzzer, or with replay.c. */
#pragma once

#include "harness/util/files.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Calls abort, which libFuzzer reports, unless `condition` holds. */
#define REQUIRE(condition)                                                                                   \
    ((condition)                                                                                             \
         ? (void)0                                                                                           \
         : (fprintf(stderr, "%s:%d: not %s (%s)\n", __FILE__, __LINE__, #condition, error_get_message()),    \
            abort()))

/* Creates or empties the directory `name` in the process's scratch directory. The caller frees the path. */
char *scratch_create_directory(const char *name);
/* Writes the file `name` in the scratch directory. The caller frees the path. */
char *scratch_write_file(const char *name, const void *data, size_t size);
/* Returns a NUL-terminated copy of `data`, which the caller frees. */
char *copy_to_string(const uint8_t *data, size_t size);

static inline void require_success_or_input_error(Status status) {
    REQUIRE(status == STATUS_OK || (status == STATUS_BAD_INPUT && *error_get_message()));
}
