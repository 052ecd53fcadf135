/* The roles of a timings CSV's columns, from `--column` and from their names. */
#include "harness/importers/timings_table.h"
#include "harness/util/scope.h"

#include <ctype.h>

const char *const ROLE_NAMES[ROLE_ANNOTATION] = {"benchmark", "variant", "input",  "fabric",  "label",
                                                 "source",    "launch",  "ranks",  "threads", "bytes",
                                                 "time",      "size",    "series", "ignore"};

/* Each list has a space before and after every word. Names are looked up in lower case, without punctuation
 * and without a prefix such as "num". */
static const char RANK_NAMES[] = " np ranks mpiranks procs mpiprocs processes mpiprocesses tasks mpitasks ";
static const char THREAD_NAMES[] = " threads ompthreads ompnumthreads threadsperrank ";
static const char TIME_WORDS[] =
    " t time wall walltime wallclock clock runtime run elapsed duration real total "
    "exec execution in ";
static const char *const HINT_NAMES[] = {
    [HINT_COUNTER] =
        " run runid runno rep repetition repeat replicate trial sample attempt iteration id index ",
    [HINT_TIMESTAMP] = " date datetime timestamp started starttime jobid slurmjobid ",
    [HINT_RESULT] =
        (" speedup efficiency parallelefficiency karpflatt min max mean avg average median std stdev "
         "stddev sd stderr variance user sys flops mflops gflops tflops throughput maxrss checksum "),
    [HINT_WORKERS] = " p workers cores cpus processors pes gpus nodes hosts ppn rankspernode taskspernode ",
    [HINT_WORKER_INDEX] =
        " rank mpirank myrank rankid myid pe proc procid process task taskid thread threadid tid worker ",
    [HINT_HOST] = " host hostname node nodelist ",
    [HINT_DESCRIPTION] =
        " commit gitcommit sha gitsha revision version build note notes comment comments remark remarks ",
    [HINT_SIZE] = " size problemsize gridsize meshsize matrixsize n nx ny nz side bodies rows vertices ",
    [HINT_ITEM_COUNT] = " cells elements points gridpoints particles atoms dofs unknowns "};

static const struct {
    const char *names;
    double seconds;
} TIME_UNITS[] = {{" s sec secs second seconds ", 1},
                  {" ms msec millis milliseconds ", 1e-3},
                  {" us usec \u00b5s \u03bcs microseconds ", 1e-6},
                  {" ns nsec nanoseconds ", 1e-9},
                  {" mins minutes ", 60}, /* "min" may be a minimum */
                  {" hours ", 3600}};

static bool contains_word(const char *list, const char *word) {
    AUTO_FREE char *spaced = text_format(" %s ", word);
    return strstr(list, spaced);
}

/* "Time (ms)" gives "time" and "ms". */
static Strings split_name(const char *name) {
    AUTO_FREE char *lower = text_copy(name);
    for (char *at = lower; *at; at++)
        *at = (char)(*at & 0x80 ? *at : isalnum((unsigned char)*at) ? tolower((unsigned char)*at) : ' ');
    return strings_split(lower, " ");
}

static bool matches_name(const char *list, const char *name, bool is_count) {
    static const char *const prefixes[] = {"", "n", "num", "numberof"};
    AUTO(strings_free) Strings words = split_name(name);
    AUTO_FREE char *joined = strings_join(&words, "");
    bool found = false;
    for (size_t i = 0; i < (is_count ? COUNT_OF(prefixes) : 1); i++)
        found |= text_starts_with(joined, prefixes[i]) && contains_word(list, joined + strlen(prefixes[i]));
    return found;
}

/* The unit that ends `name`, in seconds, or 0. */
static double find_time_unit(const char *name) {
    AUTO(strings_free) Strings words = split_name(name);
    double seconds = 0;
    for (size_t i = 0; words.count && i < COUNT_OF(TIME_UNITS); i++)
        if (contains_word(TIME_UNITS[i].names, words.items[words.count - 1]))
            seconds = TIME_UNITS[i].seconds;
    /* bytes_per_second and MB/s are rates. */
    if (strings_contain(&words, "per") || (strchr(name, '/') && !strings_contain(&words, "time")))
        seconds = 0;
    return seconds;
}

/* Whether the name is a unit after words such as "wall time", and nothing else. */
static bool is_time_name(const char *name) {
    AUTO(strings_free) Strings words = split_name(name);
    bool is_time = find_time_unit(name) && (words.count > 1 || strlen(words.items[0]) > 2);
    for (size_t i = 0; i + 1 < words.count; i++)
        is_time &= contains_word(TIME_WORDS, words.items[i]);
    return is_time;
}

static ColumnHint find_hint(const char *name) {
    if (text_starts_with(name, "Unnamed: "))
        return HINT_COUNTER;
    if (matches_name(RANK_NAMES, name, true) || matches_name(THREAD_NAMES, name, true))
        return HINT_WORKERS;
    for (ColumnHint hint = HINT_COUNTER; hint <= HINT_ITEM_COUNT; hint++)
        if (matches_name(HINT_NAMES[hint], name, hint == HINT_WORKERS || hint >= HINT_SIZE))
            return hint;
    /* Another time, such as comm_time or io_time_ms. */
    AUTO(strings_free) Strings words = split_name(name);
    size_t count = words.count - (find_time_unit(name) != 0);
    bool is_result = is_time_name(name) || (count && text_equals(words.items[count - 1], "time"));
    return is_result ? HINT_RESULT : HINT_NONE;
}

static void set_role(TimingsTable *table, int column, ColumnRole role) {
    table->columns[column].role = role;
    if (role < ROLE_SIZE)
        table->role_columns[role] = column;
}

/* `name` loses its ":UNIT", unless that is a part of a column's name. */
static Status apply_column_option(TimingsTable *table, ColumnRole role, char *name) {
    char *colon = csv_find_column(&table->file, name) < 0 ? strrchr(name, ':') : nullptr;
    if (colon)
        *colon = '\0';
    int column;
    TRY(csv_require_column(&table->file, name, &column));
    if (role == ROLE_TIME) {
        table->time_unit = colon && text_equals(colon + 1, "min")
                               ? 60
                               : find_time_unit(colon ? colon + 1 : table->file.names.items[column]);
        if (!table->time_unit)
            return FAILURE(
                STATUS_BAD_INPUT,
                "%s: the unit of the column '%s' is unknown; write --column time=%s:UNIT, where UNIT "
                "is s, ms, us, ns, minutes or hours",
                table->file.path, name, name);
    } else if (colon && (role == ROLE_SIZE || role == ROLE_BYTES) && text_equals(colon + 1, "B")) {
        role = ROLE_BYTES;
    } else if (colon) {
        return FAILURE(STATUS_BAD_INPUT, "--column %s=%s does not take the unit '%s'", ROLE_NAMES[role], name,
                       colon + 1);
    }
    if (table->columns[column].role != ROLE_UNDECIDED || (role < ROLE_SIZE && table->role_columns[role] >= 0))
        return FAILURE(STATUS_BAD_INPUT, "--column %s=%s repeats a role or a column; name each once",
                       ROLE_NAMES[role], name);
    set_role(table, column, role);
    return STATUS_OK;
}

static Status parse_column_option(TimingsTable *table, const char *option) {
    size_t length = strcspn(option, "=");
    for (ColumnRole role = 0; role < ROLE_ANNOTATION && option[length]; role++)
        if (length == strlen(ROLE_NAMES[role]) && text_starts_with(option, ROLE_NAMES[role])) {
            AUTO_FREE char *name = text_copy(option + length + 1);
            return apply_column_option(table, role, name);
        }
    return FAILURE(STATUS_BAD_INPUT,
                   "--column needs ROLE=NAME, not '%s'; ROLE is time, ranks, threads, bytes, size, series, "
                   "ignore, benchmark, variant, input, fabric, label, source or launch",
                   option);
}

static bool is_alias(ColumnRole role, const char *name) {
    return role == ROLE_TIME ? is_time_name(name)
                             : matches_name(role == ROLE_RANKS ? RANK_NAMES : THREAD_NAMES, name, true);
}

static Status assign_role_by_alias(TimingsTable *table, ColumnRole role) {
    char *const *names = table->file.names.items;
    if (table->role_columns[role] >= 0)
        return STATUS_OK;
    for (int column = 0; column < (int)table->file.names.count; column++) {
        if (table->columns[column].role != ROLE_UNDECIDED || !is_alias(role, names[column]))
            continue;
        if (table->role_columns[role] >= 0)
            return FAILURE(STATUS_BAD_INPUT,
                           "%s: both '%s' and '%s' may hold the %s; choose one with --column %s=NAME",
                           table->file.path, names[table->role_columns[role]], names[column],
                           ROLE_NAMES[role], ROLE_NAMES[role]);
        set_role(table, column, role);
    }
    return STATUS_OK;
}

static Status report_missing_time(const CsvFile *file) {
    bool has_header = false;
    EACH (name, &file->names)
        has_header |= strspn(*name, "0123456789.,eE+-") < strlen(*name);
    if (!has_header)
        return FAILURE(
            STATUS_BAD_INPUT,
            "%s: the header is missing; add a first line that names the columns, as in ranks,seconds",
            file->path);
    Status status = csv_require_column(file, "seconds", &(int){});
    return FAILURE(STATUS_BAD_INPUT, "%s; name the time and its unit, as in --column time=NAME:s",
                   status ? error_get_message() : "--column gave 'seconds' another role");
}

Status timings_assign_roles(TimingsTable *table) {
    const Strings *names = &table->file.names;
    table->columns = memory_allocate(names->count, sizeof *table->columns);
    for (size_t column = 0; column < names->count; column++)
        table->columns[column].role = ROLE_UNDECIDED;
    for (ColumnRole role = 0; role < ROLE_SIZE; role++)
        table->role_columns[role] = -1;
    EACH (option, &table->import->column_options)
        TRY(parse_column_option(table, *option));
    for (ColumnRole role = 0; role < ROLE_SIZE; role++) {
        int column = csv_find_column(&table->file, role == ROLE_TIME ? "seconds" : ROLE_NAMES[role]);
        if (column >= 0 && table->role_columns[role] < 0 && table->columns[column].role == ROLE_UNDECIDED)
            set_role(table, column, role);
    }
    TRY(assign_role_by_alias(table, ROLE_TIME));
    if (table->role_columns[ROLE_TIME] < 0)
        return report_missing_time(&table->file);
    TRY(assign_role_by_alias(table, ROLE_RANKS));
    TRY(assign_role_by_alias(table, ROLE_THREADS));
    if (!table->time_unit)
        table->time_unit = find_time_unit(names->items[table->role_columns[ROLE_TIME]]);
    for (size_t column = 0; column < names->count; column++)
        if (table->columns[column].role == ROLE_UNDECIDED)
            table->columns[column].hint = find_hint(names->items[column]);
    return STATUS_OK;
}
