#include "apps/dataframe/ops/blas_memory.h"

#include "harness/util/memory.h"

#include <sys/mman.h>

enum { WORKSPACE_BYTES = 130 << 20 };

void blas_require_workspace(void) {
    void *workspace =
        mmap(nullptr, WORKSPACE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (workspace == MAP_FAILED)
        memory_fail_allocation(WORKSPACE_BYTES);
    munmap(workspace, WORKSPACE_BYTES);
}
