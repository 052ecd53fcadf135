/* Finds the cores and adapters of a cluster's hosts. */
#pragma once

#include "harness/launchers/cluster.h"

/* Fills `discovered_hosts` and each host's cores, once. Remote hosts need one launch, which a dry run skips.
 */
[[nodiscard]] Status cluster_discover_hosts(Cluster *cluster);
