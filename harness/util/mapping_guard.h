/* Reading a mapped file past the point where it was truncated raises SIGBUS. While a guard exists, such a
 * read ends the process with STATUS_BAD_INPUT and a message that names the file. Any other SIGBUS goes to the
 * program's own handler, which is restored when the last guard is destroyed. */
#pragma once

#include "harness/util/error.h"
#include "harness/util/memory.h"

typedef struct MappingGuard MappingGuard;

/* `data` maps the `size` bytes of the file `descriptor`, which the caller may then close. */
MappingGuard *mapping_guard_create(const char *path, int descriptor, const void *data,
                                   size_t size) NEVER_NULL;
/* Fails if the file's size has changed. Call it after reading, since a truncation inside the last page reads
 * as zeros and raises no signal. `guard` may be nullptr. */
[[nodiscard]] Status mapping_guard_check(const MappingGuard *guard);
/* Call it before munmap(). `guard` may be nullptr. */
void mapping_guard_destroy(MappingGuard *guard);
