/* Reads each host's counters before and after a launch, for fabric verification. The driver names the
 * expected transport in MPIMETER_WIRE, as KIND or KIND:ADAPTER; without it, nothing is read or sent. */
#pragma once

#include "harness/model/launch_record.h"
#include "harness/system/traffic_counters.h"

typedef struct {
    const char *expected; /* the value of MPIMETER_WIRE, or nullptr */
    bool reads_counters;  /* on the first rank of each host */
    TrafficCounters counters;
    double payload_bytes;
    bool has_kernel;
} TrafficMonitor;

/* Collective over MPI_COMM_WORLD, before the first point. */
void traffic_start_monitoring(TrafficMonitor *monitor);
/* From one of the ranks that measured `point`; `operations` is as in Trial. Assumes that each operation of a
 * message benchmark moves `bytes` at least once between any two parts of the group, and each run of a kernel
 * its metric `exchanged`. */
void traffic_add_payload(TrafficMonitor *monitor, const Measurement *point, double operations,
                         bool is_kernel);
/* Collective over MPI_COMM_WORLD, after the last point. */
void traffic_send_evidence(TrafficMonitor *monitor, const char *records_path);
