/* The control measurement: fixed work whose time depends on the host alone, not on MPI or the network. Stored
 * runs are compared by these times, so the work must never change. */
#pragma once

/* Seconds of a fixed compute loop on the calling thread's core. */
double control_measure_compute(void);
/* Collective over MPI_COMM_WORLD. Returns the seconds of one cache line transfer between the first and the
 * last rank of this rank's machine, or NAN if it has one rank or the two did not run at the same time. */
double control_measure_cache_line(void);
