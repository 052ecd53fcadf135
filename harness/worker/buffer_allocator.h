/* The kinds of memory that message buffers can have. A new kind is one file that defines a BufferAllocator,
 * and one entry in buffer_allocators. No hook is called in a timed region. */
#pragma once

#include "harness/util/error.h"

#include <stddef.h>

typedef struct BufferAllocator {
    const char *name;
    /* Returns page-aligned memory in *data; `size` is at least 1. */
    Status (*allocate)(size_t size, void **data);
    void (*free)(void *data, size_t size);
    /* `clear` and the copies are complete when they return. */
    Status (*clear)(void *data, size_t size);
    /* Both are nullptr if the CPU can access the memory directly. */
    Status (*copy_to_host)(void *destination, const void *source, size_t size);
    Status (*copy_from_host)(void *destination, const void *source, size_t size);
} BufferAllocator;

/* Ends with nullptr. The first is the default. */
extern const BufferAllocator *const buffer_allocators[];
