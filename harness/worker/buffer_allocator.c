#include "harness/worker/buffer_allocator.h"

extern const BufferAllocator host_allocator;

const BufferAllocator *const buffer_allocators[] = {&host_allocator, nullptr};
