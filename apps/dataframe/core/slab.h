/* Memory for columns. Page faults cost more than most operations, so large slabs use huge pages and freed
 * slabs are cached. The cache never exceeds the size of the slabs in use. */
#pragma once

#include "harness/util/memory.h"

#include <stdint.h>

enum { SLAB_LARGE_BYTES = 2 << 20 };

/* The cells of one or more numeric columns. */
typedef struct {
    size_t references, bytes;
    alignas(64) uint64_t cells[];
} Slab;

/* Has one reference. Its cells are not zeroed. */
Slab *slab_create(size_t cells) NEVER_NULL;
/* The same for temporary use, so a cached slab of any larger size may be returned. */
Slab *slab_create_scratch(size_t cells) NEVER_NULL;
void slab_release(Slab *slab);

/* As memory_reallocate, and advises huge pages for a large block. */
void *reallocate_huge_pages(void *items, size_t count, size_t size) NEVER_NULL;
