#include "harness/util/huge_pages.h"

#include <limits.h>
#include <malloc.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, WORTH_A_HUGE_PAGE = HUGE_PAGE };

void *huge_pages_allocate(size_t count, size_t size) {
    size_t bytes, rounded;
    if (__builtin_mul_overflow(count, size, &bytes))
        memory_fail_allocation((size_t)-1);
    size_t alignment = bytes < WORTH_A_HUGE_PAGE ? CACHE_LINE : HUGE_PAGE;
    rounded = bytes ? (bytes + alignment - 1) & -alignment : alignment;
    void *items;
    if (rounded < bytes || posix_memalign(&items, alignment, rounded) != 0)
        memory_fail_allocation(bytes);
    if (alignment == HUGE_PAGE)
        madvise(items, rounded, MADV_HUGEPAGE); /* only advice: small pages work too */
    return items;
}

void huge_pages_tune_allocator(void) {
#ifdef __GLIBC__
    mallopt(M_MMAP_THRESHOLD, 2 * HUGE_PAGE);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
    mallopt(M_MXFAST, 0); /* or one call merges all the small freed blocks, while every rank waits */
#endif
}

const char *huge_pages_release(const char *from, const char *to) {
    size_t before = -(uintptr_t)from % HUGE_PAGE, size = (size_t)(to - from);
    if (size < before + HUGE_PAGE)
        return from;
    size = (size - before) / HUGE_PAGE * HUGE_PAGE;
    madvise((char *)from + before, size, MADV_DONTNEED);
    return from + before + size;
}

/* Gives each huge page back once it is copied, so that the array is never there twice. */
static void move_bytes(char *to, const char *from, size_t size) {
    for (size_t done = 0, step; done < size; done += step) {
        step = size - done < HUGE_PAGE ? size - done : HUGE_PAGE;
        memcpy(to + done, from + done, step);
        huge_pages_release(from + done, from + done + step);
    }
}

void *huge_pages_grow(void *items, size_t count, size_t *capacity, size_t needed, size_t size) {
    *capacity = needed > 2 * *capacity ? needed : 2 * *capacity;
    void *grown = huge_pages_allocate(*capacity, size);
    if (items)
        move_bytes(grown, items, count * size);
    free(items);
    return grown;
}
