/* Shared by the dataframe benchmarks, which use only the library's public header. */
#pragma once

#include "apps/dataframe/mpimeter_frame.h"
#include "harness/bench.h"

extern const BenchParam table_encoding, table_separator, table_decimal, table_distribution;
#define TABLE_PARAMS(...)                                                                                    \
    (const BenchParam *const[]) {                                                                            \
        __VA_ARGS__, &table_encoding, &table_separator, &table_decimal, nullptr                              \
    }

/* What --distribution asks for, or replicated for the variant `serial`. */
mmf_distribution table_get_distribution(const Trial *trial);

/* Adds --encoding, --separator and --decimal, and passes warnings on. */
mmf_read_options table_apply_dialect(mmf_read_options options);
/* Reads trial->input in the phase "read". */
[[nodiscard]] Status table_read(const Trial *trial, mmf_read_options options, mmf_distribution distribution,
                                mmf_frame **table);
/* Enters the phase "operation", which runs from a barrier to the one in table_finish. */
void table_start_operation(const Trial *trial);
/* Unless `status` is a failure, writes trial->output in the phase "write". Frees both frames. */
[[nodiscard]] Status table_finish(const Trial *trial, Status status, mmf_frame *table, mmf_frame *output,
                                  mmf_write_options options);

/* Defines PREFIX_frame and PREFIX_serial, which make the same calls: `serial` is the baseline on one rank. */
#define TABLE_KERNEL(prefix, flags_, ...)                                                                    \
    const Benchmark prefix##_frame = {.variant = "frame",                                                    \
                                      .kind = BENCH_KERNEL,                                                  \
                                      .flags = BENCH_ANSWER | (flags_),                                      \
                                      __VA_ARGS__},                                                          \
                    prefix##_serial = {.variant = "serial",                                                  \
                                       .kind = BENCH_KERNEL,                                                 \
                                       .flags = BENCH_ANSWER | BENCH_SERIAL | (flags_),                      \
                                       __VA_ARGS__}
