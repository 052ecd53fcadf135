/* How a program that the driver started, on any host, reports the cause of its failure. */
#pragma once

#include "harness/util/error.h"

/* After this come the status, a blank and the message, on one line. */
#define FAILURE_PREFIX "\nmpimeter-error "
/* Names a file for the first line. On an abort, Open MPI 5 drops the output that it has not yet passed on. */
#define FAILURE_FILE_VARIABLE "MPIMETER_FAILURES"

/* Prints the line for error_get_message() on standard error and, unless another process was first, stores it
 * in the file. Returns whether the file has a line. Allocates nothing, since memory may be what ran out. */
bool failure_send(Status status);
