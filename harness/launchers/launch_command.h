/* Builds the two prefixes of a launch's command: the launcher, and pin, which binds each rank. */
#pragma once

#include "harness/launchers/cluster.h"
#include "harness/launchers/invocation.h"

/* Appends the cluster's launcher, for `ranks` ranks in `placement`. */
void launch_command_add_launcher(const Cluster *cluster, const RankPlacement *placement, int ranks,
                                 Invocation *invocation);
/* Appends pin with the invocation's rank settings. harness/pin/pin.c describes `mode`. */
void launch_command_add_pin(int threads, const char *mode, Invocation *invocation);
