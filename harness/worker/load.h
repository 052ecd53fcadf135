/* Processor time that other processes take from this one. */
#pragma once

#include "harness/util/memory.h"

#include <sched.h>

typedef struct {
    long thread_id;
    double seconds;
} RunQueueWait;

/* The kernel's cumulative counters at one moment, in seconds. */
typedef struct {
    double clock_seconds;
    double cpu_seconds; /* of this process and its finished children */
    cpu_set_t cpus;     /* the processors that any thread of this process may run on */
    /* Idle and interrupt time by processor number, which /proc/stat truncates to multiples of tick_seconds.
     */
    Doubles non_process_seconds;
    double tick_seconds;
    VECTOR(RunQueueWait) waits; /* one for each thread; empty if the kernel has no scheduler statistics */
} LoadSnapshot;

typedef struct {
    double elapsed_seconds;
    double lost_seconds;            /* summed over the threads; NAN if unknown */
    double max_thread_lost_seconds; /* NAN if unknown */
} Load;

LoadSnapshot load_take_snapshot(void);
void load_free_snapshot(LoadSnapshot *snapshot);
/* The time between two snapshots in which this process was runnable while another used its processors. */
Load load_compare_snapshots(const LoadSnapshot *before, const LoadSnapshot *after);
