/* Message buffers in anonymous pages of host memory. */
#include "harness/util/units.h"
#include "harness/worker/buffer_allocator.h"

#include <string.h>
#include <sys/mman.h>

static Status map_pages(size_t size, void **data) {
    void *pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return FAILURE(STATUS_FAILED, "no memory for a buffer of %s; choose smaller --sizes",
                       format_bytes(size).text);
    *data = pages;
    return STATUS_OK;
}

static void unmap_pages(void *data, size_t size) {
    munmap(data, size);
}

static Status clear_pages(void *data, size_t size) {
    memset(data, 0, size);
    return STATUS_OK;
}

const BufferAllocator host_allocator = {
    .name = "host", .allocate = map_pages, .free = unmap_pages, .clear = clear_pages};
