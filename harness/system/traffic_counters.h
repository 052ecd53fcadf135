/* Reads how many bytes this host's adapters sent during a launch. */
#pragma once

#include "harness/system/adapters.h"

/* In bytes. All fields are doubles, so that one MPI_SUM reduces the struct over the ranks. */
typedef struct {
    double payload;                               /* a lower bound of what the ranks sent to each other */
    double selected_bytes;                        /* sent by the adapters that the fabric selected */
    double selected_margin;                       /* upper bound of the underestimate in `selected_bytes` */
    double bytes_by_kind[ADAPTER_KINDS];          /* sent by all adapters */
    double unknown_selected_count, unknown_count; /* unreadable counters: of selected adapters, and of all */
    double host_count, rank_count;
    double kernel_count; /* not 0 if the payload is a kernel's, of which any share may stay inside a host */
} Traffic;

/* The counter values at the start of a launch, by adapter index. */
typedef struct {
    Adapters adapters;
    uint64_t *bytes_before, *packets_before;
} TrafficCounters;

TrafficCounters traffic_counters_start(void);
/* Adds this host, and what it has sent since the start, to *traffic. `selected_adapter` may be "". */
void traffic_counters_accumulate(const TrafficCounters *counters, const char *selected_adapter,
                                 Traffic *traffic);
void traffic_counters_free(TrafficCounters *counters);
