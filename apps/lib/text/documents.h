/* The list of a job's documents. corpus.h opens and partitions it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *name; /* relative to the directory; a lone file's own name. Write it with field_write_text. */
    uint64_t size;
} Document;

typedef struct {
    Document *items; /* by name, in byte order */
    size_t count;
    uint64_t bytes;
    const char *encoding; /* nullptr for UTF-8 */

    char *prefix; /* of every path */
    char *names;
    int directory;
    uint64_t *work_before; /* count + 1 running totals */
} Corpus;
