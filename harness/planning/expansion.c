#include "harness/planning/expansion.h"

#include "harness/planning/catalog.h"
#include "harness/planning/parameters.h"
#include "harness/util/scope.h"
#include "harness/util/string_map.h"

#include <inttypes.h>

static constexpr int MAX_THREADS = 1024;
static constexpr int MAX_LAUNCHES = 100000;
static constexpr int MAX_JOBS = 20000;
static constexpr int DEFAULT_LAUNCHES = 10;
static constexpr double DEFAULT_TIMEOUT_SECONDS = 600;

/* The axes of one variant's sweep. The rank counts depend on the fabric, so they are read for each. */
typedef struct {
    Job job; /* the template of its jobs */
    Strings parameter_overrides, inputs, fabrics;
    Sizes thread_counts, input_sizes;
    uint64_t bytes_per_worker; /* --weak, or 0 */
} Axes;

static void free_axes(Axes *axes) {
    job_free(&axes->job);
    strings_free(&axes->parameter_overrides);
    strings_free(&axes->inputs);
    strings_free(&axes->fabrics);
    free(axes->thread_counts.items);
    free(axes->input_sizes.items);
}

/* Returns the option's value, or `fallback`, and records that the option had an effect. */
static const char *use_option(const Expansion *expansion, const char *name, const char *fallback) {
    const char *value = arguments_get_value(expansion->arguments, name);
    if (value)
        strings_add_unique(&expansion->usage->options, name);
    return value ? value : fallback;
}

static bool is_builtin_kernel(const BenchmarkManifest *manifest) {
    return manifest->kind == KIND_KERNEL && !manifest_is_user_program(manifest);
}

static Status read_rank_counts(const Expansion *expansion, const Job *job, Sizes *rank_counts) {
    const BenchmarkManifest *manifest = job->manifest;
    const Cluster *cluster = &expansion->plan->cluster;
    const char *text = arguments_get_value(expansion->arguments, "ranks");
    bool is_kernel = manifest->kind == KIND_KERNEL;
    uint64_t capacity = (uint64_t)fabric_get_capacity(job->fabric, cluster, is_kernel);
    uint64_t fixed_count = manifest->kind == KIND_PAIR ? 2 : 0;
    if (manifest_is_single_rank(manifest))
        fixed_count = 1;
    if (manifest->is_per_host && cluster->hosts.count > 1 && !job->fabric->one_host)
        capacity = cluster->hosts.count;
    AUTO_FREE char *default_text = is_kernel ? text_format("1:%" PRIu64, capacity)
                                             : text_format("%" PRIu64, capacity < 2 ? 2 : capacity);
    AUTO_FREE Sizes requested = {};
    TRY(parse_counts("--ranks", text ? text : default_text, JOB_MAX_RANKS, &requested));
    EACH (count, &requested)
        if (fixed_count ? *count == fixed_count : is_kernel || *count >= 2) {
            PUSH(rank_counts, *count);
            use_option(expansion, "ranks", nullptr);
        }
    if (!rank_counts->count)
        PUSH(rank_counts, fixed_count ? fixed_count : 2);
    return STATUS_OK;
}

static Status read_thread_counts(const Expansion *expansion, const BenchmarkManifest *manifest,
                                 Sizes *thread_counts) {
    const char *text = arguments_get_value(expansion->arguments, "threads");
    TRY(parse_counts("--threads", text ? text : "1", MAX_THREADS, thread_counts));
    if (manifest->uses_threads || thread_counts->items[0] == 1)
        use_option(expansion, "threads", nullptr);
    if (!manifest->uses_threads)
        thread_counts->items[0] = thread_counts->count = 1;
    return STATUS_OK;
}

static Status read_message_sizes(const Expansion *expansion, const BenchmarkManifest *manifest,
                                 Sizes *sizes) {
    TRY(parse_sizes("--sizes",
                    manifest->is_sizeless ? "0" : use_option(expansion, "sizes", manifest->default_sizes),
                    sizes));
    uint64_t max_requested = sizes->items[sizes->count - 1];
    if (manifest->max_size && max_requested > manifest->max_size)
        return FAILURE(STATUS_BAD_INPUT, "--sizes: %s takes at most %" PRIu64 " bytes, not %" PRIu64,
                       manifest->name, manifest->max_size, max_requested);
    size_t kept_count = 0;
    EACH (size, sizes)
        if (!manifest->size_multiple || *size % manifest->size_multiple == 0)
            sizes->items[kept_count++] = *size;
    if (kept_count < sizes->count)
        plan_add_note(expansion->plan, "%s skips sizes that are no multiple of %" PRIu64 " bytes",
                      manifest->name, manifest->size_multiple);
    sizes->count = kept_count;
    return STATUS_OK;
}

static void read_shapes(const Expansion *expansion, const BenchmarkManifest *manifest, Strings *inputs) {
    AUTO(strings_free) Strings shapes = strings_split(manifest->inputs, ",");
    AUTO(strings_free)
    Strings requested = strings_split(arguments_get_value(expansion->arguments, "input"), ",");
    EACH (shape, &requested)
        if (strings_contain(&shapes, *shape))
            strings_add_unique(inputs, *shape);
    if (inputs->count == requested.count)
        use_option(expansion, "input", nullptr);
    if (!inputs->count)
        strings_extend(inputs, &shapes);
    if (!inputs->count)
        strings_add(inputs, "");
}

static Status read_kernel_inputs(const Expansion *expansion, Axes *axes) {
    const BenchmarkManifest *manifest = axes->job.manifest;
    const char *sizes = use_option(expansion, "sizes", nullptr),
               *weak = use_option(expansion, "weak", nullptr);
    strings_add(&axes->inputs, use_option(expansion, "input", manifest->inputs));
    if (sizes && weak)
        return FAILURE(STATUS_BAD_INPUT, "give --sizes or --weak, not both");
    if (weak) {
        TRY(parse_size("--weak", weak, &axes->bytes_per_worker));
        strings_addf(&axes->parameter_overrides, "weak=%" PRIu64, axes->bytes_per_worker);
    }
    TRY(parse_sizes("--sizes", sizes ? sizes : "0", &axes->input_sizes));
    if ((sizes && !axes->input_sizes.items[0]) ||
        (weak && (!axes->bytes_per_worker || axes->bytes_per_worker >> 40)))
        return FAILURE(STATUS_BAD_INPUT, "--%s: the input of %s must be from 1 byte to 1T",
                       weak ? "weak" : "sizes", manifest->name);
    return STATUS_OK;
}

static Status read_launch_options(const Expansion *expansion, Job *job) {
    int64_t launch_count = DEFAULT_LAUNCHES;
    const char *text = use_option(expansion, "launches", nullptr);
    if (text)
        TRY(parse_integer("--launches", text, 1, MAX_LAUNCHES, &launch_count));
    job->launches = (int)launch_count;
    job->timeout = DEFAULT_TIMEOUT_SECONDS;
    text = use_option(expansion, "timeout", nullptr);
    if (text)
        TRY(parse_number("--timeout", text, 0.001, 1e7, &job->timeout));
    if (manifest_is_user_program(job->manifest)) {
        job->has_default_ranks = !arguments_get_value(expansion->arguments, "ranks");
        job->skips_mpi_check = use_option(expansion, "no-mpi-check", nullptr);
        return STATUS_OK;
    }
    text = use_option(expansion, "budget", nullptr);
    return text ? parse_number("--budget", text, 1e-6, 3600, &job->budget) : STATUS_OK;
}

static Status read_fabric_names(const Expansion *expansion, const BenchmarkManifest *manifest,
                                Strings *names) {
    const char *text = use_option(expansion, "fabric", nullptr);
    *names = strings_split(text, ",");
    if (!text)
        TRY(fabric_list_defaults(&expansion->plan->cluster, manifest->kind == KIND_KERNEL, names));
    return names->count ? STATUS_OK
                        : FAILURE(STATUS_BAD_INPUT, "--fabric is empty; name one, such as shm or tcp");
}

static Status read_axes(const Expansion *expansion, Axes *axes) {
    Job *job = &axes->job;
    const BenchmarkManifest *manifest = job->manifest;
    TRY(read_launch_options(expansion, job));
    TRY(parameters_resolve(manifest, expansion->arguments, &job->options, &axes->parameter_overrides));
    EACH (parameter, &manifest->parameters)
        use_option(expansion, parameter->name, nullptr);
    TRY(read_thread_counts(expansion, manifest, &axes->thread_counts));
    TRY(read_fabric_names(expansion, manifest, &axes->fabrics));
    if (is_builtin_kernel(manifest))
        return read_kernel_inputs(expansion, axes);
    PUSH(&axes->input_sizes, 0);
    if (manifest_is_user_program(manifest)) {
        strings_add(&axes->inputs, manifest->inputs);
        return STATUS_OK;
    }
    read_shapes(expansion, manifest, &axes->inputs);
    return read_message_sizes(expansion, manifest, &job->sizes);
}

/* Each rank holds a send buffer and a receive buffer. The memory of named hosts is unknown. */
static Status check_memory(const Cluster *cluster, const Job *job) {
    if (!job->sizes.count || cluster->hosts.count)
        return STATUS_OK;
    uint64_t size = job->sizes.items[job->sizes.count - 1];
    double block_count = job->manifest->holds_all_blocks ? job->ranks : 1;
    double memory_bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if (2 * (double)size * block_count * job->ranks <= memory_bytes)
        return STATUS_OK;
    return FAILURE(STATUS_BAD_INPUT,
                   "%s at %s on %d ranks needs more than this machine's %s of memory; give smaller --sizes",
                   job->manifest->name, format_bytes(size).text, job->ranks,
                   format_bytes((uint64_t)memory_bytes).text);
}

/* Whether --fit or the fabric excludes the job. If so, adds a note to the plan. */
static bool is_job_skipped(const Expansion *expansion, const Job *job) {
    Plan *plan = expansion->plan;
    int core_count = fabric_get_capacity(job->fabric, &plan->cluster, true);
    if (use_option(expansion, "fit", nullptr) && !job->fabric->platform &&
        ((double)job->ranks * job->threads > core_count ||
         job->threads > cluster_get_capacity(&plan->cluster, 1, true))) {
        plan_add_note(plan, "points that need more than the %d cores of %s are not measured", core_count,
                      job->fabric->name);
        return true;
    }
    LaunchRequest request = job_create_request(job);
    const char *reason = fabric_get_unsupported_reason(job->fabric, &request);
    if (reason)
        plan_add_note(plan, "%s %s skips points on %s: %s", job->manifest->name, job->manifest->variant,
                      job->fabric->name, reason);
    return reason != nullptr;
}

static Status add_job(const Expansion *expansion, Job *job, const char *input_name, uint64_t input_bytes) {
    Plan *plan = expansion->plan;
    if (++plan->visited_job_count > MAX_JOBS)
        return FAILURE(STATUS_BAD_INPUT, "the sweep has more than the limit of %d jobs; split it", MAX_JOBS);
    if (is_job_skipped(expansion, job))
        return STATUS_OK;
    TRY(check_memory(&plan->cluster, job));
    Input input = {.name = text_intern(input_name)};
    if (is_builtin_kernel(job->manifest))
        TRY(input_resolve(input_name, arguments_get_value(expansion->arguments, "input"), input_bytes,
                          &input));
    TRY(plan_intern_input(plan, input, &job->input));
    return plan_add_job(plan, job);
}

static Status add_fabric_jobs(const Expansion *expansion, Axes *axes, const char *fabric_name) {
    Job *job = &axes->job;
    TRY(plan_intern_fabric(expansion->plan, fabric_name, &job->fabric));
    AUTO_FREE Sizes rank_counts = {};
    TRY(read_rank_counts(expansion, job, &rank_counts));
    if (job->fabric->unavailable) {
        plan_add_note(expansion->plan, "%s is skipped: %s", fabric_name, job->fabric->unavailable);
        return STATUS_OK;
    }
    EACH (input, &axes->inputs)
        EACH (size, &axes->input_sizes)
            EACH (ranks, &rank_counts)
                EACH (threads, &axes->thread_counts) {
                    job->ranks = (int)*ranks;
                    job->threads = (int)*threads;
                    TRY(add_job(expansion, job, *input,
                                axes->bytes_per_worker ? axes->bytes_per_worker * *ranks * *threads : *size));
                }
    return STATUS_OK;
}

Status expansion_add_variant(const Expansion *expansion, const BenchmarkManifest *manifest) {
    const char *package = catalog_find_missing_package(manifest);
    if (package) {
        plan_add_note(expansion->plan, "%s %s is skipped: it needs the package %s", manifest->name,
                      manifest->variant, package);
        /* Its options are valid, although they have no effect. */
        strings_extend(&expansion->usage->options, &expansion->arguments->names);
        return STATUS_OK;
    }
    AUTO(free_axes) Axes axes = {.job.manifest = manifest};
    TRY(read_axes(expansion, &axes));
    if (manifest->kind != KIND_KERNEL && !axes.job.sizes.count)
        return STATUS_OK;
    AUTO_FREE char *parameters = strings_join(&axes.parameter_overrides, " ");
    axes.job.parameters = text_intern(parameters);
    EACH (fabric_name, &axes.fabrics)
        TRY(add_fabric_jobs(expansion, &axes, *fabric_name));
    return STATUS_OK;
}

Status expansion_add_benchmark(const Expansion *expansion, const char *benchmark) {
    AUTO(strings_free) Strings variants = catalog_list_variants(benchmark);
    AUTO(strings_free)
    Strings requested = strings_split(arguments_get_value(expansion->arguments, "variant"), ",");
    AUTO(strings_free) Strings selected = {};
    EACH (name, &variants)
        if (strings_contain(&requested, *name) || strings_contain(&requested, "all"))
            strings_add(&selected, *name);
    strings_extend(&expansion->usage->variants, &selected);
    EACH (name, selected.count ? &selected : &variants) {
        const BenchmarkManifest *manifest = catalog_find_variant(benchmark, *name);
        if (selected.count || !manifest->is_optional)
            TRY(expansion_add_variant(expansion, manifest));
    }
    return STATUS_OK;
}
