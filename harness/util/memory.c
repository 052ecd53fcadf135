#include "harness/util/memory.h"

#include "harness/util/error.h"

#include <pthread.h>
#include <stdckdint.h>
#include <string.h>

static void (*failure_handler)(void);

void memory_set_failure_handler(void (*end_process)(void)) {
    failure_handler = end_process;
}

void memory_fail_allocation(size_t bytes) {
    /* The first thread reports the failure; any others block until the process exits. */
    static pthread_mutex_t failure_lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&failure_lock);
    error_set("out of memory while asking for %zu more bytes; use a smaller input or more hosts", bytes);
    if (failure_handler)
        failure_handler();
    log_message("%s", error_get_message());
    exit(STATUS_FAILED);
}

void *memory_allocate(size_t count, size_t size) {
    void *items = calloc(count ? count : 1, size ? size : 1);
    if (!items)
        memory_fail_allocation(count * size);
    return items;
}

void *memory_reallocate(void *items, size_t count, size_t size) {
    size_t bytes;
    void *moved = ckd_mul(&bytes, count, size) ? nullptr : realloc(items, bytes ? bytes : 1);
    if (!moved)
        memory_fail_allocation(bytes);
    return moved;
}

void *vector_grow(void *items, size_t *capacity, size_t needed, size_t size) {
    size_t doubled = *capacity ? *capacity * 2 : 8;
    *capacity = needed > doubled ? needed : doubled;
    return memory_reallocate(items, *capacity, size);
}

void bytes_append(Bytes *bytes, const void *data, size_t size) {
    RESERVE(bytes, size);
    if (size)
        memcpy(bytes->items + bytes->count, data, size);
    bytes->count += size;
}

static int compare_doubles(const void *a, const void *b) {
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

void doubles_sort(double *values, size_t count) {
    if (count)
        qsort(values, count, sizeof *values, compare_doubles);
}
