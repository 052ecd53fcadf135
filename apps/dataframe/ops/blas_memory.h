/* OpenBLAS retries forever if it cannot map its workspace. */
#pragma once

/* Calls memory_fail_allocation unless another workspace can be mapped. */
void blas_require_workspace(void);
