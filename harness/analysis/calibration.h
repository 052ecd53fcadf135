/* Expresses a ping-pong curve in SMPI's terms: latency and bandwidth, each scaled by a factor for each
 * range of sizes. */
#pragma once

#include "harness/util/memory.h"

typedef struct {
    double bytes, seconds;
} CurvePoint;

/* From `bytes` on, time = latency x latency_factor + size / (bandwidth x bandwidth_factor). */
typedef struct {
    double bytes, latency_factor, bandwidth_factor;
} Segment;

typedef struct {
    double latency, bandwidth;
    VECTOR(Segment) segments;
} Calibration;

/* SMPI adds an envelope of this many bytes to each message. */
enum { ENVELOPE_BYTES = 16 };

/* Passes through each point. The curve has two sizes or more, ascending. Free segments.items. */
Calibration calibrate_curve(const CurvePoint *curve, size_t count);
