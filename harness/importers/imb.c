/* The Intel MPI Benchmarks print one table for each benchmark. PingPong's t[usec] is half a round trip. Its
 * Mbytes/sec column only restates that, so it is not read. */
#include "harness/importers/importer.h"
#include "harness/util/scope.h"

static const char PROCESSES[] = "# #processes =";

typedef struct {
    bool is_supported;
    size_t column_count;
    size_t time_column, defects_column; /* 0 where absent */
    LaunchRecord *launch;
} Table;

/* What the lines above the tables say about all of them. */
typedef struct {
    const char *title, *command, *datatype;
} Banner;

static void read_banner(Banner *banner, const char *line) {
    const char *text = line + strspn(line, "# \t");
    if (strstr(text, "MPI Benchmark"))
        *banner = (Banner){.title = text};
    else if (strstr(text, "IMB-"))
        banner->command = text;
    else if (text_starts_with(text, "MPI_Datatype  ") && strchr(text, ':'))
        banner->datatype = strchr(text, ':') + 1;
}

/* Device buffers, other datatypes and some options are other measurements. */
static LaunchRecord *begin_launch(Log *log, size_t line_index, const Banner *banner) {
    static const char *const options[] = {"-mem_alloc_type", "-off_cache", "-map", "-contig_type"};
    LaunchRecord *launch = log_begin_launch(log, line_index, PING_PONG, "imb");
    AUTO(strings_free)
    Strings input = strings_split(banner->datatype, " "), words = strings_split(banner->command, " \t");
    if (strings_contain(&input, "MPI_BYTE"))
        strings_free(&input);
    if (strstr(banner->title, "(GPU)"))
        strings_add(&input, "GPU");
    launch->identity.input = import_join_words(&input);
    launch->tool = text_intern(banner->title);
    for (size_t option = 0; option < COUNT_OF(options); option++)
        for (size_t i = 0; i + 1 < words.count; i++)
            if (text_equals(words.items[i], options[option]))
                import_add_parameter(launch, options[option] + 1, words.items[i + 1]);
    return launch;
}

static void read_columns(Table *table, const Strings *words) {
    *table = (Table){.is_supported = table->is_supported, .column_count = words->count};
    for (size_t i = 0; i < words->count; i++)
        if (text_equals(words->items[i], "t[usec]"))
            table->time_column = i;
        else if (text_equals(words->items[i], "defects"))
            table->defects_column = i;
}

/* nullptr if the row has a time. */
static const char *find_row_error(const Table *table, const Strings *words) {
    if (text_starts_with(words->items[1], "out-of-mem"))
        return "IMB ran out of memory";
    if (text_starts_with(words->items[1], "time-out"))
        return "IMB reached its time limit";
    if (text_starts_with(words->items[1], "int-overflow"))
        return "the size overflowed in IMB";
    if (table->defects_column && table->defects_column < words->count &&
        strtod(words->items[table->defects_column], nullptr) != 0)
        return "failed IMB's check";
    return nullptr;
}

static bool read_row(Log *log, Table *table, const Banner *banner, size_t line_index, uint64_t bytes,
                     const Strings *words) {
    const char *failure = words->count > 1 ? find_row_error(table, words) : nullptr;
    uint64_t repetitions;
    PrintedNumber time = {};
    if (!failure &&
        (words->count < table->column_count || !log_parse_integer(words->items[1], &repetitions) ||
         !log_parse_number(words->items[table->time_column], &time)))
        return false;
    /* -msglen may list sizes in any order, so only a header starts a launch. */
    if (!table->launch)
        table->launch = begin_launch(log, line_index, banner);
    log_extend_table(log, line_index);
    if (failure)
        import_add_failure(table->launch, bytes, failure);
    else
        import_add_time(table->launch, bytes, time.value / 1e6, time.step / 1e6);
    return true;
}

static void read_tables(Log *log) {
    Table table = {};
    Banner banner = {.title = "IMB"};
    for (size_t i = 0; i < log->lines.count; i++) {
        const char *line = log->lines.items[i];
        uint64_t bytes;
        if (*line == '#')
            read_banner(&banner, line);
        if (text_starts_with(line, "# Benchmarking ")) {
            const char *name = line + strlen("# Benchmarking ");
            table = (Table){.is_supported = text_equals(name, "PingPong")};
            if (!table.is_supported)
                strings_addf(&log->unsupported, "IMB %s", name);
        } else if (text_starts_with(line, "# All processes entering") || text_starts_with(line, "# OSU "))
            table = (Table){};
        else if (table.is_supported && text_starts_with(line, PROCESSES) &&
                 strtol(line + strlen(PROCESSES), nullptr, 10) != 2) {
            strings_add(&log->unsupported, "an IMB PingPong of several pairs");
            table = (Table){};
        }
        if (!table.is_supported)
            continue;
        AUTO(strings_free) Strings words = strings_split(line, " \t");
        if (text_starts_with(line, "#bytes"))
            read_columns(&table, &words);
        else if (table.time_column && words.count && log_parse_integer(words.items[0], &bytes) &&
                 !read_row(log, &table, &banner, i, bytes, &words))
            log_note_incomplete_row(log, i);
    }
}

const Importer imb_importer = {
    .description = "IMB PingPong", .read_tables = read_tables, .title_marker = "# Benchmarking "};
