/* Front coding of sorted key counts for the network: a key omits the prefix that it shares with the
 * previous key. */
#pragma once

#include "apps/lib/collectives/worker_group.h"

/* Collective. worker_group_shuffle for packed key counts, which are compressed in transit. */
ShuffleResult prefix_compression_shuffle(const WorkerGroup *group, SendBuffer *send_buffers);
