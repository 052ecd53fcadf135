/* The value of --fabric: a transport, and the settings that restrict MPI to it. */
#pragma once

#include "harness/fabrics/backend.h"

/* For help and error messages. */
#define FABRIC_NAME(name, syntax) #name syntax
#define FABRIC_NAMES FABRIC_BACKENDS(FABRIC_NAME, ", ")

/* Runs host discovery if necessary. An absent fabric is a failure. Free *fabric after a failure too, and use
 * it only while *cluster exists. */
[[nodiscard]] Status fabric_open(const char *name, Cluster *cluster, Fabric *fabric);
void fabric_free(Fabric *fabric);

/* Why the fabric cannot run `request`, or nullptr. Does not read the request's lists. */
const char *fabric_get_unsupported_reason(const Fabric *fabric, const LaunchRequest *request);
Invocation fabric_prepare_invocation(const Fabric *fabric, const Cluster *cluster,
                                     const LaunchRequest *request);
/* The adapter that was selected on a discovered host, or nullptr. */
const AdapterInfo *fabric_find_adapter(const Fabric *fabric, const char *host_name);

/* The networks that connect all `hosts`, by descending priority; software RDMA comes last. */
Strings fabric_list_networks(const HostInfos *hosts);
/* The fabrics to use without --fabric: all available ones for message benchmarks, the best for kernels. */
[[nodiscard]] Status fabric_list_defaults(Cluster *cluster, bool is_kernel, Strings *names);
/* The rank count without --ranks. Several hosts without slots get one rank each, unless `fill_hosts`. */
int fabric_get_capacity(const Fabric *fabric, const Cluster *cluster, bool fill_hosts);
