/* Large arrays on huge pages, which spare the kernels most page faults and TLB misses. Release with free().
 */
#pragma once

#include "harness/util/memory.h"

enum { CACHE_LINE = 64 };

/* Allocates `count` items, not zeroed, on a cache line's boundary. Pages cost memory only once touched. */
void *huge_pages_allocate(size_t count, size_t size) NEVER_NULL;
void *huge_pages_grow(void *items, size_t count, size_t *capacity, size_t needed, size_t size) NEVER_NULL;

/* Releases the huge pages that lie wholly between two addresses of one array; they then read as zeros. What
 * comes next reuses them, which keeps the peak low. Returns the `from` of the next call. */
const char *huge_pages_release(const char *from, const char *to);

/* From now on large arrays go back to the system when freed, which keeps the peak low, and the rest of the
 * heap stays for the next phase. For programs: a library leaves its caller's allocator alone. */
void huge_pages_tune_allocator(void);

/* RESERVE for a VECTOR that may grow large. */
#define RESERVE_PAGES(vector, extra)                                                                         \
    ((vector)->items && (vector)->count + (extra) <= (vector)->capacity                                      \
         ? (void)0                                                                                           \
         : (void)((vector)->items =                                                                          \
                      huge_pages_grow((vector)->items, (vector)->count, &(vector)->capacity,                 \
                                      (vector)->count + (extra), sizeof(typeof(*(vector)->items)))))
