#include "harness/worker/describe.h"

#include "harness/bench.h"
#include "harness/protocol/manifest.h"
#include "harness/util/scope.h"

static const char *get_text_or_empty(const char *text) {
    return text ? text : "";
}

static ParameterManifest describe_parameter(const BenchParam *parameter) {
    static constexpr ParameterType TYPES[] = {[PARAM_TEXT] = PARAMETER_TEXT,
                                              [PARAM_FILE] = PARAMETER_FILE,
                                              [PARAM_INTEGER] = PARAMETER_INTEGER,
                                              [PARAM_NUMBER] = PARAMETER_NUMBER,
                                              [PARAM_CHOICE] = PARAMETER_CHOICE};
    return (ParameterManifest){.name = parameter->name,
                               .help = get_text_or_empty(parameter->help),
                               .type = TYPES[parameter->type],
                               .default_value = get_text_or_empty(parameter->initial),
                               .min = parameter->low,
                               .max = parameter->high,
                               .choices = get_text_or_empty(parameter->choices),
                               .preserves_output = parameter->same_answer};
}

static BenchmarkManifest describe_benchmark(const Benchmark *benchmark) {
    static constexpr BenchmarkKind KINDS[] = {
        [BENCH_PAIR] = KIND_PAIR, [BENCH_GROUP] = KIND_GROUP, [BENCH_KERNEL] = KIND_KERNEL};
    BenchmarkManifest manifest = manifest_create(benchmark->name, benchmark->variant);
    if (benchmark->missing) {
        manifest.missing_package = benchmark->missing;
        return manifest;
    }
    manifest.summary = get_text_or_empty(benchmark->summary);
    manifest.time_name = benchmark->time_name ? benchmark->time_name : "time";
    manifest.version = benchmark->version;
    manifest.kind = KINDS[benchmark->kind];
    manifest.default_sizes = get_text_or_empty(benchmark->sizes);
    manifest.max_size = benchmark->largest;
    manifest.size_multiple = benchmark->multiple;
    manifest.inputs = get_text_or_empty(benchmark->inputs);
    manifest.has_parts = benchmark->parts != nullptr;
    manifest.is_serial = benchmark->flags & BENCH_SERIAL;
    manifest.uses_threads = benchmark->flags & BENCH_THREADS;
    manifest.writes_output = benchmark->flags & BENCH_ANSWER;
    manifest.has_inexact_output = benchmark->flags & BENCH_DECIMALS;
    manifest.is_optional = benchmark->flags & BENCH_OPTIONAL;
    manifest.is_sizeless = benchmark->flags & BENCH_SIZELESS;
    manifest.is_per_host = benchmark->flags & BENCH_PER_HOST;
    manifest.holds_all_blocks = benchmark->flags & BENCH_ALL_BLOCKS;
    for (const BenchParam *const *parameter = benchmark->params; parameter && *parameter; parameter++)
        PUSH(&manifest.parameters, describe_parameter(*parameter));
    return manifest;
}

Status describe_worker(const char *program) {
    ManifestFile file = {.program = basename(program)};
    for (const Benchmark *const *benchmark = worker_benchmarks; *benchmark; benchmark++)
        PUSH(&file.benchmarks, describe_benchmark(*benchmark));
    Status status = manifest_file_print(&file);
    EACH (manifest, &file.benchmarks)
        manifest_free(manifest);
    free(file.benchmarks.items);
    return status;
}
