/* A host and its network adapters, as host discovery finds them and as a launch records them. Texts are
 * interned, and "" where unknown. */
#pragma once

#include "harness/util/text.h"

#include <stdint.h>

typedef enum {
    ADAPTER_LOOPBACK,
    ADAPTER_TCP, /* any other interface that is not IPoIB */
    ADAPTER_IPOIB,
    ADAPTER_IB,
    ADAPTER_ROCE,
    ADAPTER_OTHER_RDMA,
    ADAPTER_KINDS
} AdapterKind;

/* As fabrics and records spell them. Ends with nullptr. */
extern const char *const adapter_kind_names[ADAPTER_KINDS + 1];
/* ADAPTER_KINDS if no kind has this name. */
AdapterKind adapter_parse_kind(const char *name);

static inline bool adapter_is_port(AdapterKind kind) {
    return kind >= ADAPTER_IB;
}

typedef struct {
    const char *name; /* "eth0", or "mlx5_0:1" */
    AdapterKind kind;
    const char *state; /* as sysfs spells it */
    bool is_up;
    bool is_bonded;           /* `rate` is that of one of its links */
    bool is_unconfigured;     /* a RoCE port without an IPv4 GID */
    bool is_software;         /* soft-RoCE or soft-iWARP */
    double rate;              /* bytes a second; 0 if unknown */
    int64_t address, netmask; /* IPv4, in host byte order; 0 if it has none */
    Strings lower_interfaces; /* the physical interfaces below a virtual one */
    const char *near_cpus;    /* a list such as "0-15"; "" if all processors are equally near */
} AdapterInfo;

/* Seconds of the control measurement (docs/baselines.md); 0 where it was not taken. */
typedef struct {
    double compute, cache_line;
} ControlTimes;

typedef struct {
    const char *name;
    const char *machine_id; /* hosts with the same id share their cores */
    const char *kernel, *cpu_model;
    int package_count, numa_node_count, core_count, pu_count;

    /* Set by host discovery. */
    int allowed_core_count;
    bool allows_cross_memory;
    VECTOR(AdapterInfo) adapters;

    /* Set by a launch. */
    const char *adapter_name; /* the one that the fabric used */
    ControlTimes control;
    double load; /* cores that other processes used; NAN if unknown */
} HostInfo;

typedef VECTOR(HostInfo) HostInfos;

/* nullptr if no host has this name. */
const HostInfo *host_infos_find(const HostInfos *hosts, const char *name);
void host_info_free(HostInfo *host);
void host_infos_free(HostInfos *hosts);
