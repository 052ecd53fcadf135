/* Records the state of the hosts: other load during a launch, and the control measurement after it. In a
 * simulation these do nothing. */
#pragma once

#include "harness/worker/context.h"

/* Before the first point. Calls no MPI function. */
void host_state_start_monitoring(WorkerContext *context);
/* After the last point; collective over MPI_COMM_WORLD if MPI is initialized. Sends a RankState for each
 * rank, which the driver reduces to fields of the hosts. */
void host_state_send_record(WorkerContext *context, const char *records_path);
