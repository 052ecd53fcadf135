/* What the driver, pin and libpreload.so agree on. */
#pragma once

/* "openmpi" or "mpich": the ABI that mpimeter was built with. */
#define PRELOAD_LIBRARY_VARIABLE "MPIMETER_MPI"
/* Names the file that pin creates if rank 0 ended a PMI session with the launcher. */
#define PMI_MARKER_VARIABLE "MPIMETER_PMI_MARKER"
/* Before the name of a variable that pin restores. mpirun forwards OMPI_ variables, and puts only those that
 * start with OMPI_MCA_ on a command line. */
#define FORWARDED_PREFIX "OMPI_MPIMETER_"
/* Every Open MPI library defines it, and no other. */
#define OPEN_MPI_SYMBOL "ompi_mpi_comm_world"
/* Takes the program, the path of its MPI library, and the name of mpimeter's. */
#define MPI_MISMATCH_FORMAT                                                                                  \
    "%s uses the MPI library %s, but mpimeter was built with %s, whose launcher and fabric settings do not " \
    "apply to it; build both with the same mpicc (make MPICC=PATH), or give --ranks 1"
