/* This host's network interfaces and RDMA ports, as sysfs shows them. */
#pragma once

#include "harness/model/host_info.h"

#include <stdint.h>

typedef struct {
    char *name; /* "eth0", or "mlx5_0:1" */
    char *directory;
    AdapterKind kind;
    bool is_software; /* a port of soft-RoCE (rxe) or soft-iWARP (siw) */
    char *parent;     /* the interface that a soft-RoCE port sends through; else nullptr */
} Adapter;

typedef VECTOR(Adapter) Adapters;

/* The directory that MPIMETER_SYSFS substitutes for /sys, for tests; else nullptr. */
const char *adapters_get_sysfs_override(void);
Adapters adapters_list(void);
void adapters_free(Adapters *adapters);

/* Reads all fields except `near_cpus`. The caller owns `lower_interfaces`. */
AdapterInfo adapter_describe(const Adapter *adapter);

constexpr uint64_t COUNTER_UNKNOWN = UINT64_MAX;
/* The bytes sent so far. Unknown if the counter is absent, unreadable or saturated. */
uint64_t adapter_read_sent_bytes(const Adapter *adapter);
/* The packets that an interface or a soft-RoCE port has sent so far, or COUNTER_UNKNOWN. */
uint64_t adapter_read_sent_packets(const Adapter *adapter);

typedef struct {
    bool hardware, software;
} RdmaUsage;

/* Which kinds of RDMA device have queues or doorbells in a memory map, such as /proc/self/maps. */
RdmaUsage adapters_find_rdma_usage(const char *maps_path);
