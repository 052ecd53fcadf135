/* The options that shape a plan. */
#pragma once

#include "harness/util/arguments.h"

/* The axes of the sweep; a suite's lines may use these too. */
extern const Option sweep_options[];
/* The hosts and the launcher. */
extern const Option cluster_options[];
extern const Option whole_run_options[];
