/* Node-local aggregation: reducible data is combined within each host before it crosses the network. */
#pragma once

#include "apps/lib/collectives/worker_group.h"

/* Collective. Returns a new array that maps each destination worker to its aggregator on this host.
 * Returns nullptr on all ranks if there is one host, or too few ranks per host to benefit. */
uint32_t *aggregators_find(const WorkerGroup *group);
/* Collective. Whether enough ranks share each host's link that reducing the data costs less than sending
 * it. */
bool aggregators_are_useful(const WorkerGroup *group);
