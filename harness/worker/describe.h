#pragma once

#include "harness/util/error.h"

/* Prints the manifest from which the driver learns this worker's benchmarks. Needs no MPI_Init. */
Status describe_worker(const char *program);
