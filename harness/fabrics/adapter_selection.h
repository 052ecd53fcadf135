/* Selects the adapter that each host uses for a fabric. */
#pragma once

#include "harness/model/host_info.h"

typedef struct {
    AdapterKind kind;
    const char *noun; /* such as "RoCE port", for error messages */
    const char *name; /* nullptr selects the fastest adapters that connect all hosts */
} AdapterQuery;

/* One adapter for each host, in the hosts' order. The items point into the hosts. */
typedef VECTOR(const AdapterInfo *) AdapterSelection;

/* `hosts` must not be empty. The error message lists the adapters that were found. */
[[nodiscard]] Status adapter_select_for_hosts(const HostInfos *hosts, const AdapterQuery *query,
                                              AdapterSelection *selection);
/* Whether any selected adapter is a software RDMA port. */
bool adapter_selection_has_software(const AdapterSelection *selection);
/* Such as "eth0 (tcp, 10.0.0.7, 1 Gbit/s), mlx5_0:1 (ib, DOWN)". */
char *host_format_adapters(const HostInfo *host) NEVER_NULL;
