/* Groups ranks by host or machine. MPI_COMM_TYPE_SHARED cannot, since it depends on the fabric's settings. */
#pragma once

#include <mpi.h>
#include <string.h>
#include <xxhash.h>

/* Collective over MPI_COMM_WORLD: a new communicator of the ranks that pass the same `name`. */
static inline MPI_Comm communicator_split_by_name(const char *name) {
    MPI_Comm comm;
    MPI_Comm_split(MPI_COMM_WORLD, (int)(XXH32(name, strlen(name), 0) >> 1), 0, &comm);
    return comm;
}
