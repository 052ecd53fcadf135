#include "harness/bench.h"

extern const Benchmark from_dict_frame, from_dict_serial, apply_frame, apply_serial, value_counts_frame,
    value_counts_serial;

const Benchmark *const worker_benchmarks[] = {&from_dict_frame, &from_dict_serial,   &apply_frame,
                                              &apply_serial,    &value_counts_frame, &value_counts_serial,
                                              nullptr};
