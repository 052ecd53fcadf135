/* The fabric lab[:RATE][/HOST=RATE...][/HOST+HOST=RATE...]: the network emulator's hosts, on shaped links. */
#pragma once

#include "harness/util/error.h"

/* Starts the emulator with one host. Fails with the cause if this machine does not allow that. */
[[nodiscard]] Status emulator_check_availability(void);
