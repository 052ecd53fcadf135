/* Reduces what each rank reports about its host to the stored fields. */
#pragma once

#include "harness/protocol/worker_records.h"

/* Sets `control` and `load` in each of the launch's hosts, and FLAG_BUSY_HOST. Requires FLAG_OVERSUBSCRIBED
 * and FLAG_SHARED_CORES to be set already. Fails if MPIMETER_BUSY_SHARE is invalid. */
[[nodiscard]] Status host_state_reduce_ranks(LaunchRecord *launch, const RankStates *rank_states);
