#include "harness/analysis/calibration.h"

#include <math.h>

Calibration calibrate_curve(const CurvePoint *curve, size_t count) {
    Calibration calibration = {.latency = curve[0].seconds};
    for (size_t i = 0; i < count; i++)
        calibration.bandwidth =
            fmax(calibration.bandwidth, (curve[i].bytes + ENVELOPE_BYTES) / curve[i].seconds);
    for (size_t i = 0; i < count; i++) {
        const CurvePoint *segment_start = i + 1 < count ? &curve[i] : &curve[i - 1];
        double size = curve[i].bytes + ENVELOPE_BYTES,
               slope = (segment_start[1].seconds - segment_start->seconds) /
                       (segment_start[1].bytes - segment_start->bytes);
        /* A slope below the link's would need a faster link, and a steeper one a negative latency. */
        slope = fmin(fmax(slope, 1 / calibration.bandwidth), curve[i].seconds / size);
        PUSH(&calibration.segments,
             (Segment){i ? size : 0, fmax(0, curve[i].seconds - slope * size) / calibration.latency,
                       1 / (slope * calibration.bandwidth)});
    }
    return calibration;
}
