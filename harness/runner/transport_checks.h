/* Checks which transport carried a launch's traffic. */
#pragma once

#include "harness/fabrics/fabric.h"
#include "harness/model/launch_record.h"

/* Sets the adapters, the link rate, each measurement's `verification`, and the flags of what does not match
 * the fabric. Fails if the counters contradict it. */
[[nodiscard]] Status launch_check_transport(LaunchRecord *launch, const Fabric *fabric);
