#include "apps/dataframe/core/slab.h"

#include "harness/util/huge_pages.h"

#include <malloc.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_CACHED_SLABS = 16, WASTE_DIVISOR = 4 };

/* Of large slabs only. Frames of different communicators may be in different threads. */
static struct {
    pthread_mutex_t lock;
    Slab *cached[MAX_CACHED_SLABS + 1]; /* the oldest first */
    size_t count, cached_bytes, used_bytes;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

static Slab *remove_cached_slab(size_t index) {
    Slab *slab = pool.cached[index];
    memmove(pool.cached + index, pool.cached + index + 1, (--pool.count - index) * sizeof(Slab *));
    pool.cached_bytes -= slab->bytes;
    return slab;
}

static Slab *allocate_slab(size_t cells) {
    Slab *slab = huge_pages_allocate(cells + sizeof(Slab) / sizeof(uint64_t), sizeof(uint64_t));
    slab->bytes = cells * sizeof(uint64_t);
    return slab;
}

static Slab *acquire_large_slab(size_t cells, size_t max_waste) {
    size_t bytes = cells * sizeof(uint64_t);
    pthread_mutex_lock(&pool.lock);
    size_t index = pool.count;
    while (index &&
           (pool.cached[index - 1]->bytes < bytes || pool.cached[index - 1]->bytes - bytes > max_waste))
        index--;
    Slab *slab = index ? remove_cached_slab(index - 1) : allocate_slab(cells);
    pool.used_bytes += slab->bytes;
    pthread_mutex_unlock(&pool.lock);
    return slab;
}

static Slab *acquire_slab(size_t cells, size_t max_waste) {
    Slab *slab = cells * sizeof(uint64_t) < SLAB_LARGE_BYTES ? allocate_slab(cells)
                                                             : acquire_large_slab(cells, max_waste);
    slab->references = 1;
    return slab;
}

Slab *slab_create(size_t cells) {
    return acquire_slab(cells, cells * sizeof(uint64_t) / WASTE_DIVISOR);
}

Slab *slab_create_scratch(size_t cells) {
    return acquire_slab(cells, SIZE_MAX);
}

void slab_release(Slab *slab) {
    if (--slab->references)
        return;
    if (slab->bytes < SLAB_LARGE_BYTES) {
        free(slab);
        return;
    }
    pthread_mutex_lock(&pool.lock);
    pool.cached[pool.count++] = slab;
    pool.cached_bytes += slab->bytes;
    pool.used_bytes -= slab->bytes;
    while (pool.cached_bytes > pool.used_bytes || pool.count > MAX_CACHED_SLABS)
        free(remove_cached_slab(0));
    pthread_mutex_unlock(&pool.lock);
}

void *reallocate_huge_pages(void *items, size_t count, size_t size) {
    char *block = memory_reallocate(items, count, size);
    if (count * size >= SLAB_LARGE_BYTES) {
        size_t before = (uintptr_t)block % (size_t)getpagesize();
        madvise(block - before, before + malloc_usable_size(block), MADV_HUGEPAGE);
    }
    return block;
}
