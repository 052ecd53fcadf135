/* The monotonic clock, for code that also runs in a process without MPI. */
#pragma once

#include <time.h>

static inline double clock_get_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
