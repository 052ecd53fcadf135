/* A timings CSV: a row is one launch of one point. */
#include "harness/importers/importer.h"
#include "harness/importers/timings_table.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"

#include <math.h>
#include <utf8proc.h>

/* Sizes that start at or below this are message sizes, not the sizes of a job's input. */
static constexpr double MAX_FIRST_MESSAGE_BYTES = 64 << 10;
/* If this many distinct times all end at one decimal place, they were rounded there. */
static constexpr size_t MIN_DISTINCT_TIMES = 30;

typedef struct {
    Import *import;
    const TimingsTable *table;
    size_t first_launch; /* the index in import->launches of this file's first */
    StringMap launches;  /* indexes count from `first_launch` */
    StringMap points;
    VECTOR(size_t) row_counts; /* by index in `points` */
    StringMap small_benchmarks,
        scaling_benchmarks; /* those with a small size, and with one rank or weak scaling */
    StringMap spellings, folded_names;
    Strings first_spellings; /* by index in `folded_names` */
    StringMap times;
    double step; /* the last decimal place that any time uses */
} LaunchBuilder;

static void free_builder(LaunchBuilder *builder) {
    StringMap *maps[] = {&builder->launches,
                         &builder->points,
                         &builder->small_benchmarks,
                         &builder->scaling_benchmarks,
                         &builder->spellings,
                         &builder->folded_names,
                         &builder->times};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        string_map_free(maps[i]);
    free(builder->row_counts.items);
    strings_free(&builder->first_spellings);
}

/* "Solver" beside "solver" is probably a typo, but may be intended, so both are kept. */
static void note_similar_names(LaunchBuilder *builder, const TimingsRow *row) {
    const TimingsTable *table = builder->table;
    for (size_t column = 0; column < table->file.names.count; column++) {
        if (table->columns[column].role > ROLE_LABEL && table->columns[column].role != ROLE_SERIES)
            continue;
        const char *name = timings_get_cell(table, row, column);
        AUTO_FREE char *spelling = text_format("%zu %s", column, name);
        if (!string_map_add(&builder->spellings, spelling))
            continue;
        AUTO_FREE char *folded = (char *)utf8proc_NFKC_Casefold((const utf8proc_uint8_t *)name);
        if (!folded)
            continue;
        AUTO_FREE char *key =
            text_format("%zu %.*s", column, (int)(strlen(folded) - text_ends_with(folded, ".")), folded);
        size_t index = string_map_intern(&builder->folded_names, key);
        if (index == builder->first_spellings.count)
            strings_add(&builder->first_spellings, name);
        else
            strings_addf(&builder->import->notes,
                         "%s, line %zu: '%s' looks like '%s', but counts as another %s", table->file.path,
                         row->line, name, builder->first_spellings.items[index],
                         table->file.names.items[column]);
    }
}

static void begin_launch(LaunchBuilder *builder, const TimingsRow *row, const char *benchmark) {
    const TimingsTable *table = builder->table;
    LaunchRecord *launch = import_begin_launch(builder->import, table->file.path, benchmark,
                                               timings_get_text(table, row, ROLE_VARIANT, "default"));
    JobIdentity *job = &launch->identity;
    Source source = timings_get_source(table, row);
    launch->label = text_intern(timings_get_text(table, row, ROLE_LABEL, ""));
    job->input = text_intern(timings_get_text(table, row, ROLE_INPUT, ""));
    job->fabric = text_intern(timings_get_text(table, row, ROLE_FABRIC, job->fabric));
    job->parameters = import_join_words(&row->parameters);
    job->source = source == SOURCE_IMPORTED ? job->source : source;
    job->ranks = (int)row->ranks;
    job->threads = (int)row->threads;
    note_similar_names(builder, row);
}

/* The nth row of a point belongs to the nth launch of its series, within one value of `launch`. */
static LaunchRecord *find_or_begin_launch(LaunchBuilder *builder, const TimingsRow *row,
                                          const char *benchmark) {
    AUTO_FREE char *key = timings_format_series_key(builder->table, row),
                   *series = text_format("%s%s\x1f%d %d", key,
                                         timings_get_text(builder->table, row, ROLE_LAUNCH, ""),
                                         (int)row->ranks, (int)row->threads),
                   *point = text_format("%s %lld", series, (long long)row->bytes);
    size_t point_index = string_map_intern(&builder->points, point);
    if (point_index == builder->row_counts.count)
        PUSH(&builder->row_counts, 0);
    AUTO_FREE char *name = text_format("%s %zu", series, builder->row_counts.items[point_index]++);
    size_t index = builder->first_launch + string_map_intern(&builder->launches, name);
    if (index == builder->import->launches.count)
        begin_launch(builder, row, benchmark);
    return &builder->import->launches.items[index];
}

static void update_rounding_step(LaunchBuilder *builder, const TimingsRow *row) {
    if (builder->times.keys.count < MIN_DISTINCT_TIMES)
        string_map_add(&builder->times, timings_get_text(builder->table, row, ROLE_TIME, ""));
    /* remainder() is exact, so this allows only for the error of the step and the time themselves. */
    while (fabs(remainder(row->seconds, builder->step)) > row->seconds * 1e-12)
        builder->step /= 10;
}

static void add_row(LaunchBuilder *builder, const TimingsRow *row) {
    const char *benchmark = timings_get_text(builder->table, row, ROLE_BENCHMARK, "program");
    if (row->ranks == 1 || row->is_weak)
        string_map_add(&builder->scaling_benchmarks, benchmark);
    if (row->bytes >= 0 && row->bytes <= MAX_FIRST_MESSAGE_BYTES)
        string_map_add(&builder->small_benchmarks, benchmark);
    LaunchRecord *launch = find_or_begin_launch(builder, row, benchmark);
    uint64_t bytes = (uint64_t)fmax(row->bytes, 0);
    if (isnan(row->seconds)) {
        import_add_failure(launch, bytes, "its row has no time");
        strings_addf(&builder->import->notes, "%s, line %zu has no time, and counts as a failed launch",
                     builder->table->file.path, row->line);
    } else {
        import_add_time(launch, bytes, row->seconds, 0);
        update_rounding_step(builder, row);
    }
}

static BenchmarkKind infer_kind(const LaunchBuilder *builder, const char *benchmark) {
    if (import_count_messages(benchmark))
        return KIND_PAIR;
    bool is_sweep = string_map_find(&builder->small_benchmarks, benchmark) >= 0 &&
                    string_map_find(&builder->scaling_benchmarks, benchmark) < 0;
    return is_sweep ? KIND_GROUP : KIND_KERNEL;
}

/* Sets the fields that depend on all rows. */
static void finish_launch(const LaunchBuilder *builder, LaunchRecord *launch) {
    JobIdentity *job = &launch->identity;
    job->kind = builder->import->has_kind ? builder->import->kind : infer_kind(builder, job->benchmark);
    if (!job->ranks)
        job->ranks = job->kind == KIND_KERNEL ? 1 : 2;
    EACH (measurement, &launch->measurements)
        if (builder->times.keys.count >= MIN_DISTINCT_TIMES && !*measurement->error &&
            builder->step > 1e-3 * measurement->median)
            measurement->resolution = builder->step;
}

static void add_launches(const TimingsTable *table) {
    LaunchRecords *launches = &table->import->launches;
    AUTO(free_builder)
    LaunchBuilder builder = {
        .import = table->import, .table = table, .first_launch = launches->count, .step = 1};
    EACH (row, &table->rows)
        add_row(&builder, row);
    for (size_t i = builder.first_launch; i < launches->count; i++)
        finish_launch(&builder, &launches->items[i]);
}

static void free_table(TimingsTable *table) {
    EACH (row, &table->rows)
        strings_free(&row->parameters);
    free(table->rows.items);
    free(table->cell_offsets.items);
    free(table->cell_text.items);
    free(table->columns);
    csv_close_file(&table->file);
}

static Status read_file(Import *import, const char *path) {
    if (file_is_pipe(path)) /* format detection has consumed it */
        return FAILURE(STATUS_BAD_INPUT, "%s is a pipe; save the table to a file first", path);
    CsvOptions options = {.encoding = import->encoding, .decimal = import->decimal, .expected = "seconds"};
    AUTO(free_table) TimingsTable table = {.import = import};
    TRY(csv_open_file(path, &options, &table.file));
    TRY(timings_assign_roles(&table));
    TRY(timings_load_rows(&table));
    TRY(timings_split_series(&table));
    add_launches(&table);
    return STATUS_OK;
}

static bool accepts_file(const Import *import, const char *path, const char *text) {
    return text_ends_with(path, ".csv") || text_ends_with(path, ".tsv") || strcasestr(text, "seconds") ||
           import->column_options.count;
}

const Importer timings_importer = {
    .description = "CSV files with a 'seconds' column", .accepts_file = accepts_file, .read_file = read_file};
