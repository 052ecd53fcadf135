/* The shortest time that a launch's link allows for a measurement. */
#pragma once

#include "harness/model/launch_record.h"

/* Seconds in which the link moves one operation's payload in one direction; 0 if `launch` has no `link_rate`
 * or `measurement` has no `volume`. A shorter time gets FLAG_ABOVE_LINK_RATE. */
double link_rate_get_min_seconds(const LaunchRecord *launch, const Measurement *measurement);
