#include "harness/bench.h"

extern const Benchmark dedup_tuned, dedup_serial;

const Benchmark *const worker_benchmarks[] = {
#if HAVE_STEMMER
    &dedup_tuned,
    &dedup_serial,
#else
    BENCH_MISSING("dedup", "tuned", "libstemmer-dev"),
    BENCH_MISSING("dedup", "serial", "libstemmer-dev"),
#endif
    nullptr,
};
