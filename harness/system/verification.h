/* Evaluates from the adapters' counters whether a launch used the expected transport, which is "shm", "auto"
 * or the name of an AdapterKind. */
#pragma once

#include "harness/model/launch_record.h"
#include "harness/system/traffic_counters.h"

/* Whether all of the payload must have left its host. */
bool verification_is_network_fraction_known(const Traffic *traffic);
/* Other jobs' traffic only adds to the counters, so it never causes VERIFICATION_CONTRADICTED. */
Verification verification_evaluate(const char *expected_transport, const Traffic *traffic);
/* The name of the transport that matches the counters; nullptr unless exactly one does. */
const char *verification_detect_transport(const Traffic *traffic);
/* Whether the selected adapters have counted less than the payload, so that a later reading may differ. */
bool verification_is_incomplete(const char *expected_transport, const Traffic *traffic);
/* Counters under MPIMETER_SYSFS never give VERIFICATION_VERIFIED. The caller frees `sent.items`. */
TrafficEvidence verification_create_evidence(const char *expected_transport, const Traffic *traffic);
