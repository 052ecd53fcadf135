#include "harness/model/link_rate.h"

#include <math.h>

/* The network emulator's rate counts whole frames, of which this fraction is TCP payload. */
static constexpr double EMULATED_PAYLOAD_FRACTION = 1448.0 / 1514;

double link_rate_get_min_seconds(const LaunchRecord *launch, const Measurement *measurement) {
    double rate = launch->link_rate;
    if (!(rate > 0))
        return 0;
    if (text_starts_with(launch->identity.fabric, "lab"))
        rate *= EMULATED_PAYLOAD_FRACTION;
    /* One direction carries half of a two-way volume, and packing may shrink the payload. */
    double bytes = fmin(measurement->volume, (double)measurement->bytes);
    return fmin(bytes, measurement_get_value(measurement, "wire_bytes", bytes)) / rate;
}
