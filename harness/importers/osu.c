/* The OSU micro-benchmarks print a title, then header lines in an order that depends on the version, then
 * rows that start with the size and the average. MB/s is 10^6 bytes a second. */
#include "harness/importers/importer.h"
#include "harness/util/scope.h"

static const struct {
    const char *title, *benchmark;
} TESTS[] = {{"Latency Test", PING_PONG},
             {"Bandwidth Test", STREAM},
             {"Bi-Directional Bandwidth Test", TWO_WAY_STREAM}};

typedef struct {
    const char *title;
    const char *benchmark; /* nullptr outside a supported test */
    const char *datatype, *buffers;
    bool has_columns, validated, has_rows;
    bool uses_nccl, is_untitled;
    double step; /* of the last row's result */
    LaunchRecord *launch;
} Table;

static Table read_title(Log *log, const char *title) {
    Table table = {.title = title};
    /* Builds for accelerators are titled "OSU MPI-CUDA Latency Test", but "OSU MPI_Put Latency Test" is
     * one-sided. */
    bool two_sided = text_starts_with(title, "OSU MPI ") || text_starts_with(title, "OSU MPI-");
    const char *name = two_sided ? strchr(title + strlen("OSU MPI"), ' ') : nullptr;
    for (size_t i = 0; name && i < COUNT_OF(TESTS); i++)
        if (text_starts_with(name + 1, TESTS[i].title))
            table.benchmark = TESTS[i].benchmark;
    if (!table.benchmark)
        strings_add(&log->unsupported, title);
    return table;
}

/* Whether the column after the size has the quantity and the unit of `benchmark`. */
static bool has_matching_columns(const char *header, const char *benchmark) {
    const char *result = header + strlen("Size");
    result += strspn(result, " \t");
    if (!*result)
        return true;
    if (text_equals(benchmark, PING_PONG))
        return (text_starts_with(result, "Latency") || text_starts_with(result, "Avg Latency")) &&
               text_starts_with(result + strcspn(result, "("), "(us)");
    return (text_starts_with(result, "Bandwidth") || text_starts_with(result, "Bi-Bandwidth")) &&
           text_starts_with(result + strcspn(result, "("), "(MB/s)");
}

/* A table whose title is missing must not take its meaning from the one before. */
static void read_columns(Log *log, Table *table, const char *header) {
    table->validated = strstr(header, "Validation");
    table->step = 0;
    /* With -D, the size is not that of the message. */
    table->has_columns = !strstr(header, "Transmit Size");
    if (!table->has_columns)
        strings_add(&log->unsupported, "an OSU test of derived datatypes");
    if (!table->has_columns || !table->benchmark || has_matching_columns(header, table->benchmark))
        return;
    table->is_untitled = table->has_rows && has_matching_columns(header, STREAM);
    table->benchmark = table->is_untitled ? STREAM : nullptr;
    if (table->is_untitled)
        strings_addf(
            &log->import->notes,
            "%s: a table of bandwidths has no title; it is imported as stream with the input 'untitled'",
            log->path);
    else
        strings_addf(&log->unsupported, "an OSU table whose columns '%s' do not fit its title", header);
}

static void read_header(Log *log, Table *table, const char *header) {
    if (text_starts_with(header, "OSU ") || text_starts_with(header, "OMB "))
        *table = read_title(log, header);
    else if (text_starts_with(header, "Benchmarking "))
        *table = (Table){};
    else if (text_starts_with(header, "Datatype:"))
        table->datatype = header + strlen("Datatype:");
    else if (text_starts_with(header, "Send Buffer on "))
        table->buffers = header;
    else if (text_starts_with(header, "Using NCCL"))
        table->uses_nccl = true;
    else if (text_starts_with(header, "Size"))
        read_columns(log, table, header);
    else
        return;
    table->launch = nullptr;
}

/* A title names an accelerator, as in "OSU MPI-ROCM", and only some versions say where the buffers are. */
static void describe_buffers(const Table *table, Strings *input) {
    AUTO(strings_free) Strings locations = {};
    for (const char *at = table->buffers; at && (at = strchr(at, '(')); at += strcspn(at, ")"))
        strings_addf(&locations, "%.*s", (int)strcspn(at + 1, ")"), at + 1);
    bool is_on_host = locations.count;
    EACH (location, &locations)
        is_on_host &= text_equals(*location, "H");
    const char *accelerator =
        text_starts_with(table->title, "OSU MPI-") ? table->title + strlen("OSU MPI-") : nullptr;
    /* Device buffers without a name are CUDA's. */
    if (!is_on_host && accelerator && !(locations.count && text_starts_with(accelerator, "CUDA ")))
        strings_addf(input, "%.*s", (int)strcspn(accelerator, " "), accelerator);
    if (!is_on_host)
        strings_extend(input, &locations);
}

/* Other datatypes and device buffers are other measurements, so they become the input. */
static void begin_launch(Log *log, Table *table, size_t line_index) {
    table->launch = log_begin_launch(log, line_index, table->benchmark, "osu");
    AUTO(strings_free) Strings input = strings_split(table->datatype, " .");
    if (strings_contain(&input, "MPI_CHAR"))
        strings_free(&input);
    describe_buffers(table, &input);
    if (table->uses_nccl)
        strings_add(&input, "NCCL");
    if (table->is_untitled)
        strings_add(&input, "untitled");
    table->launch->identity.input = import_join_words(&input);
    table->launch->tool = text_intern(table->title);
}

static bool parse_row(const Table *table, const Strings *words, uint64_t *bytes, PrintedNumber *result) {
    if (words->count < 2 || !log_parse_integer(words->items[0], bytes) ||
        !log_parse_number(words->items[1], result))
        return false;
    return !table->validated || strings_contain(words, "Pass") || strings_contain(words, "Fail");
}

static void add_row(Log *log, Table *table, size_t line_index, uint64_t bytes, PrintedNumber result,
                    bool failed) {
    if (!log_continues_table(table->launch, bytes))
        begin_launch(log, table, line_index);
    log_extend_table(log, line_index);
    table->has_rows = true;
    if (failed)
        import_add_failure(table->launch, bytes, "failed OSU's validation");
    else if (text_equals(table->benchmark, PING_PONG))
        import_add_time(table->launch, bytes, result.value / 1e6, result.step / 1e6);
    else {
        double seconds = (double)bytes * import_count_messages(table->benchmark) / (result.value * 1e6);
        import_add_time(table->launch, bytes, seconds, seconds * result.step / result.value);
    }
    table->step = result.step;
}

static void read_tables(Log *log) {
    Table table = {};
    for (size_t i = 0; i < log->lines.count; i++) {
        const char *line = log->lines.items[i];
        if (*line == '#')
            read_header(log, &table, line + strspn(line, "# \t"));
        if (*line == '#' || !table.benchmark || !table.has_columns)
            continue;
        AUTO(strings_free) Strings words = strings_split(line, " \t");
        uint64_t bytes;
        PrintedNumber result;
        bool row = parse_row(&table, &words, &bytes, &result);
        /* A row with other decimals than its neighbours was cut off, or belongs to another program. */
        bool damaged = row && (result.step == 1 || (table.step && result.step != table.step));
        if (row && !damaged)
            add_row(log, &table, i, bytes, result, strings_contain(&words, "Fail"));
        else if (words.count && log_parse_integer(words.items[0], &bytes))
            log_note_incomplete_row(log, i);
    }
}

const Importer osu_importer = {
    .description = "osu_latency, osu_bw, osu_bibw", .read_tables = read_tables, .title_marker = "# OSU "};
