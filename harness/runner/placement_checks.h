/* Checks where the ranks of a launch ran. */
#pragma once

#include "harness/protocol/worker_records.h"

/* Flags a launch whose workers lacked dedicated cores, and adds each host's state. Fails if its ranks are not
 * on `expected_host_count` different hosts; 0 accepts any count. */
[[nodiscard]] Status launch_check_placement(LaunchRecord *launch, const RankStates *rank_states,
                                            size_t expected_host_count);
