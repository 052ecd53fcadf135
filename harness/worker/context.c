#include "harness/worker/context.h"

WorkerContext *worker_get_context(void) {
    static WorkerContext context;
    if (!context.allocator)
        context.allocator = buffer_allocators[0];
    return &context;
}
