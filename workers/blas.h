/* For the workers that link OpenBLAS. Its version 0.3.29 maps a work space as it loads, so the check for
 * address space must precede all library constructors. Only an executable has a .preinit_array, and a
 * simulated worker is a shared library. */
#pragma once

#if HAVE_OPENBLAS && !defined(SIMULATED)
#include "apps/dataframe/ops/blas_memory.h"
#include "harness/util/failure.h"
#include "harness/util/memory.h"

#include <unistd.h>

static void exit_before_main(void) {
    failure_send(STATUS_FAILED);
    _exit(STATUS_FAILED);
}

static void check_address_space(int, char **, char **environment) {
    environ = environment; /* the C library has not set it yet */
    memory_set_failure_handler(exit_before_main);
    blas_require_workspace();
}

[[gnu::used,
  gnu::section(".preinit_array")]] static void (*const preinit_hook)(int, char **,
                                                                     char **) = check_address_space;
#endif
