/* MPICH 5 has no setting for the directory of its shared-memory segments, and removes them only in
 * MPI_Finalize, so a killed launch would leak them. */
#pragma once

/* Unlinks the segments that this process maps. Call it only after every rank has returned from MPI_Init. */
void mpich_segments_unlink(void);
