#include "harness/bench.h"

extern const Benchmark wordcount_tuned, wordcount_serial, wordcount_allreduce, wordcount_pipeline;
extern const Benchmark bigrams_tuned, bigrams_serial, bigrams_allreduce;
extern const Benchmark trigrams_tuned, trigrams_serial, trigrams_allreduce;
extern const Benchmark ngrams_tuned, ngrams_serial, ngrams_allreduce;
extern const Benchmark tfidf_tuned, tfidf_serial, tfidf_allreduce;

const Benchmark *const worker_benchmarks[] = {
    &wordcount_tuned,  &wordcount_serial,   &wordcount_allreduce, &wordcount_pipeline,
    &bigrams_tuned,    &bigrams_serial,     &bigrams_allreduce,   &trigrams_tuned,
    &trigrams_serial,  &trigrams_allreduce, &ngrams_tuned,        &ngrams_serial,
    &ngrams_allreduce, &tfidf_tuned,        &tfidf_serial,        &tfidf_allreduce,
    nullptr,
};
