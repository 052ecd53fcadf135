/* What the columns of a timings CSV without a fixed role mean. A column that may be a setting goes into the
 * rows' parameters, so rows that differ in it are never pooled. */
#include "harness/csv/number.h"
#include "harness/importers/timings_table.h"
#include "harness/util/scope.h"

#include <math.h>
#include <strings.h>

/* Above this and the row count, a column such as "iteration" holds a setting and not a launch's number. */
static constexpr int MAX_SMALL_COUNTER = 99;

typedef struct {
    size_t distinct_count;
    double max_integer;
    bool is_empty, is_integer, is_numeric;
    bool spans_scales;       /* some value occurs at two combinations of ranks, threads and bytes */
    bool has_several_scales; /* the table has two such combinations */
    bool differs_in_point;   /* among rows that would otherwise be pooled */
    bool repeats_every_value;
} ColumnProfile;

static double count_workers(const TimingsRow *row) {
    return fmax(row->ranks, 1) * row->threads;
}

static bool has_same_scale(const TimingsRow *a, const TimingsRow *b) {
    return a->ranks == b->ranks && a->threads == b->threads && a->bytes == b->bytes;
}

static char *format_point_key(const TimingsTable *table, const TimingsRow *row) {
    AUTO_FREE char *series = timings_format_series_key(table, row);
    return text_format("%s%.0f %.0f %.0f", series, row->ranks, row->threads, row->bytes);
}

static ColumnProfile profile_column(const TimingsTable *table, size_t column) {
    ColumnProfile profile = {.is_empty = true, .is_integer = true, .is_numeric = true};
    typedef struct {
        const TimingsRow *first_with_value, *first_of_point;
        bool is_repeated;
    } Occurrence;
    AUTO_FREE Occurrence *seen = memory_allocate(table->rows.count, sizeof *seen);
    AUTO(string_map_free) StringMap values = {}, points = {};
    size_t repeated_count = 0;
    EACH (row, &table->rows) {
        const char *cell = timings_get_cell(table, row, column);
        profile.is_empty &= !*cell;
        profile.is_integer &= !cell[strspn(cell, "0123456789")];
        profile.is_numeric &= strspn(cell, "0123456789+-.") || csv_is_missing((CsvField){cell, strlen(cell)});
        profile.max_integer = fmax(profile.max_integer, strtod(cell, nullptr));
        profile.has_several_scales |= !has_same_scale(row, table->rows.items);
        AUTO_FREE char *point_key = format_point_key(table, row);
        size_t value = string_map_intern(&values, cell), point = string_map_intern(&points, point_key);
        if (value == profile.distinct_count) {
            seen[profile.distinct_count++].first_with_value = row;
        } else {
            repeated_count += !seen[value].is_repeated;
            seen[value].is_repeated = true;
            profile.spans_scales |= !has_same_scale(row, seen[value].first_with_value);
        }
        if (!seen[point].first_of_point)
            seen[point].first_of_point = row;
        profile.differs_in_point |=
            !text_equals(cell, timings_get_cell(table, seen[point].first_of_point, column));
    }
    profile.repeats_every_value = repeated_count == profile.distinct_count;
    return profile;
}

/* Each value would be a series of one point. */
static bool is_tied_to_scale(const ColumnProfile *profile) {
    return profile->distinct_count > 1 && profile->has_several_scales && !profile->spans_scales;
}

/* Frees `value`. Parameters are separated by spaces, and "weak=" marks weak scaling. */
static void add_parameter(TimingsRow *row, const char *name, const char *suffix, char *value) {
    AUTO_FREE char *word = text_format("%s%s%s", name, text_equals(name, "weak") ? "-column" : "", suffix);
    for (char *at = word; (at = strpbrk(at, " =")); at++)
        *at = '-';
    for (char *at = value; (at = strchr(at, '=')); at++)
        *at = ':';
    if (*value)
        strings_addf(&row->parameters, "%s=%s", word, value);
    free(value);
}

static void add_series_column(TimingsTable *table, size_t column) {
    table->columns[column].role = ROLE_SERIES;
    EACH (row, &table->rows)
        add_parameter(row, table->file.names.items[column], "",
                      text_copy(timings_get_cell(table, row, column)));
}

static Status reject_column(const TimingsTable *table, size_t column, bool may_be_ranks) {
    const char *path = table->file.path, *name = table->file.names.items[column];
    AUTO_FREE char *word = text_quote_for_shell(name);
    if (may_be_ranks)
        error_set(
            "%s has no 'ranks' column, and '%s' may hold them; name its role with --column ranks=%s, or "
            "with threads=, bytes=, series= or ignore= in place of ranks=",
            path, name, word);
    else
        error_set(
            "%s: the column '%s' changes whenever the ranks, threads or bytes do; use --column ignore=%s "
            "if it is a result, --column series=%s if it is a setting, or --column size=%s --weak if it "
            "is a problem size that grows with the workers",
            path, name, word, word, word);
    return STATUS_BAD_INPUT;
}

static bool is_possible_rank_column(const TimingsTable *table, ColumnHint hint,
                                    const ColumnProfile *profile) {
    bool has_other_axis = table->role_columns[ROLE_THREADS] >= 0 || table->role_columns[ROLE_BYTES] >= 0;
    return table->role_columns[ROLE_RANKS] < 0 && profile->distinct_count > 1 &&
           (hint == HINT_WORKERS || (profile->is_integer && !has_other_axis));
}

/* Whether a count such as `nodes` or `gpus` adds no resources beyond those of the workers: it is never 0 or
 * empty, and its ratio to the workers never exceeds both 1 and the ratio at the fewest workers. */
static bool is_bounded_by_workers(const TimingsTable *table, size_t column) {
    const TimingsRow *smallest = table->rows.items;
    EACH (row, &table->rows)
        smallest = count_workers(row) < count_workers(smallest) ? row : smallest;
    double max_ratio =
        fmax(1, strtod(timings_get_cell(table, smallest, column), nullptr) / count_workers(smallest));
    EACH (row, &table->rows) {
        double ratio = strtod(timings_get_cell(table, row, column), nullptr) / count_workers(row);
        if (!(ratio > 0 && ratio <= max_ratio))
            return false;
    }
    return true;
}

static Status reject_worker_rows(const TimingsTable *table, size_t column) {
    const char *name = table->file.names.items[column];
    AUTO_FREE char *word = text_quote_for_shell(name);
    return FAILURE(
        STATUS_BAD_INPUT,
        "%s seems to have a row for each '%s', but a launch's time is that of its slowest worker; keep "
        "only that row of each launch, or use --column series=%s if the column is a setting",
        table->file.path, name, word);
}

static Status decide_role(TimingsTable *table, size_t column) {
    TimingsColumn *column_info = &table->columns[column];
    ColumnHint hint = column_info->hint;
    ColumnProfile profile = profile_column(table, column);
    bool is_counter = hint == HINT_COUNTER && profile.is_integer &&
                      profile.max_integer <= fmax((double)table->rows.count, MAX_SMALL_COUNTER);
    bool is_result = hint == HINT_RESULT && profile.is_numeric &&
                     !(profile.differs_in_point && profile.repeats_every_value);
    bool is_constant = profile.distinct_count == 1;
    bool is_annotation = hint == HINT_HOST || (hint == HINT_DESCRIPTION && is_constant) ||
                         (hint == HINT_WORKERS && table->role_columns[ROLE_RANKS] >= 0 &&
                          (is_constant || is_bounded_by_workers(table, column)));
    if (profile.is_empty) {
        column_info->role = ROLE_IGNORE;
        column_info->hint = HINT_NONE;
    } else if (is_counter || is_result || hint == HINT_TIMESTAMP) {
        column_info->role = ROLE_IGNORE;
    } else if (is_possible_rank_column(table, hint, &profile)) {
        return reject_column(table, column, true);
    } else if (hint == HINT_WORKER_INDEX && profile.is_integer && profile.differs_in_point) {
        return reject_worker_rows(table, column);
    } else if (is_annotation && !profile.differs_in_point) {
        column_info->role = ROLE_ANNOTATION;
    } else if ((hint == HINT_SIZE || hint == HINT_ITEM_COUNT) && profile.is_numeric &&
               profile.distinct_count > 1) {
        column_info->role = ROLE_SIZE;
    } else if (is_tied_to_scale(&profile) && !is_annotation) {
        return reject_column(table, column, false);
    } else {
        add_series_column(table, column);
        strings_addf(
            &table->import->notes,
            "%s: the column '%s' is a parameter of the series; if it is no setting, use --column ignore=NAME",
            table->file.path, table->file.names.items[column]);
    }
    return STATUS_OK;
}

typedef struct {
    double workers, size;
} SizePoint;

/* How a size depends on the workers within one series. */
typedef struct {
    VECTOR(SizePoint) points; /* one for each worker count, ascending */
    bool varies, is_disproportionate, has_several_sizes_per_count;
} SizeGrowth;

static void add_size_point(SizeGrowth *growth, SizePoint point) {
    size_t index = growth->points.count;
    if (index) {
        SizePoint first = growth->points.items[0];
        growth->varies |= point.size != first.size;
        growth->is_disproportionate |= point.size * first.workers != first.size * point.workers;
    }
    while (index && growth->points.items[index - 1].workers > point.workers)
        index--;
    if (index && growth->points.items[index - 1].workers == point.workers) {
        growth->has_several_sizes_per_count |= growth->points.items[index - 1].size != point.size;
        return;
    }
    RESERVE(&growth->points, 1);
    SizePoint *slot = growth->points.items + index;
    memmove(slot + 1, slot, (growth->points.count++ - index) * sizeof *slot);
    *slot = point;
}

static char *format_sizes(const SizeGrowth *growth) {
    constexpr size_t MAX_LISTED_SIZES = 32;
    AUTO(strings_free) Strings sizes = {};
    for (size_t i = 0; i < growth->points.count && i < MAX_LISTED_SIZES; i++)
        strings_addf(&sizes, "%.15g", growth->points.items[i].size);
    return strings_join(&sizes, ",");
}

/* Returns whether the size was taken as growing with the workers. */
static bool add_size_parameter(TimingsTable *table, size_t column, TimingsRow *row, double size,
                               const SizeGrowth *growth) {
    const char *name = table->file.names.items[column];
    bool is_bytes = table->columns[column].role == ROLE_BYTES, is_requested = table->import->is_weak;
    double size_per_worker = size / count_workers(row);
    bool is_proportional =
        !growth->is_disproportionate && (is_requested || table->columns[column].hint == HINT_ITEM_COUNT);
    if (!growth->varies || !(is_proportional || is_requested)) {
        if (!is_bytes)
            add_parameter(row, name, "", text_copy(timings_get_cell(table, row, column)));
        return false;
    }
    if (is_proportional || growth->has_several_sizes_per_count)
        add_parameter(row, name, "-per-worker", text_format("%.15g", size_per_worker));
    else if (!is_bytes)
        add_parameter(row, name, "", format_sizes(growth));
    return row->is_weak = true;
}

typedef VECTOR(SizeGrowth) SizeGrowths;

static void free_growths(SizeGrowths *growths) {
    EACH (growth, growths)
        free(growth->points.items);
    free(growths->items);
}

/* A count of items in proportion to the workers shows weak scaling. Other growth needs --weak. */
static Status add_size_column(TimingsTable *table, size_t column) {
    size_t row_count = table->rows.count;
    ColumnProfile profile = profile_column(table, column);
    AUTO(free_growths)
    SizeGrowths growths = {memory_allocate(row_count, sizeof(SizeGrowth)), row_count, row_count};
    AUTO_FREE size_t *series_indexes = memory_allocate(row_count, sizeof *series_indexes);
    AUTO_FREE double *sizes = memory_allocate(row_count, sizeof *sizes);
    AUTO(string_map_free) StringMap series = {};
    for (size_t i = 0; i < row_count; i++) {
        TimingsRow *row = &table->rows.items[i];
        sizes[i] = row->bytes;
        /* A size such as 64x64 serves as a name only. */
        if (table->columns[column].role != ROLE_BYTES && timings_parse_number(table, row, column, &sizes[i]))
            sizes[i] = NAN;
        if (table->import->is_weak && !(sizes[i] > 0))
            return FAILURE(STATUS_BAD_INPUT,
                           "%s, line %zu: with --weak, '%s' needs a positive number, not '%s'",
                           table->file.path, row->line, table->file.names.items[column],
                           timings_get_cell(table, row, column));
        AUTO_FREE char *key = timings_format_series_key(table, row);
        series_indexes[i] = string_map_intern(&series, key);
        add_size_point(&growths.items[series_indexes[i]], (SizePoint){count_workers(row), sizes[i]});
    }
    bool grows = false;
    for (size_t i = 0; i < row_count; i++)
        grows |= add_size_parameter(table, column, &table->rows.items[i], sizes[i],
                                    &growths.items[series_indexes[i]]);
    if (table->import->is_weak)
        return STATUS_OK;
    if (grows)
        strings_addf(&table->import->notes,
                     "%s: '%s' grows in proportion to the workers, so this is weak scaling", table->file.path,
                     table->file.names.items[column]);
    return !grows && is_tied_to_scale(&profile) ? reject_column(table, column, false) : STATUS_OK;
}

/* A value of `source` that names no Source, such as the name of a site, is a setting. */
static void add_unknown_sources(TimingsTable *table) {
    EACH (row, &table->rows) {
        const char *source = timings_get_text(table, row, ROLE_SOURCE, "measured");
        if (timings_get_source(table, row) == SOURCE_IMPORTED && strcasecmp(source, "measured") != 0 &&
            strcasecmp(source, "imported") != 0)
            add_parameter(row, "source", "", text_copy(source));
    }
}

/* An annotation that has one value at each point of this file may have another in an earlier file. */
static Status check_annotation(TimingsTable *table, size_t column) {
    Import *import = table->import;
    const char *name = table->file.names.items[column];
    EACH (row, &table->rows) {
        const char *cell = timings_get_cell(table, row, column);
        AUTO_FREE char *point = format_point_key(table, row), *key = text_format("%s %s", point, name);
        size_t index = string_map_intern(&import->annotation_keys, key);
        if (index == import->annotations.count)
            strings_add(&import->annotations, cell);
        if (!text_equals(import->annotations.items[index], cell))
            return FAILURE(
                STATUS_BAD_INPUT,
                "%s, line %zu: '%s' is '%s', but '%s' at the same point of an earlier file; keep them "
                "apart with --column series=NAME, or pool them with --column ignore=NAME",
                table->file.path, row->line, name, cell, import->annotations.items[index]);
    }
    return STATUS_OK;
}

static void note_ignored_columns(const TimingsTable *table) {
    static const char *const reasons[] = {[HINT_COUNTER] = "numbers the launches",
                                          [HINT_TIMESTAMP] = "identifies the launches",
                                          [HINT_RESULT] = "holds a result"};
    for (size_t column = 0; column < table->file.names.count; column++) {
        const TimingsColumn *column_info = &table->columns[column];
        if (column_info->role == ROLE_ANNOTATION || (column_info->role == ROLE_IGNORE && column_info->hint))
            strings_addf(&table->import->notes, "%s: ignored the column '%s', which %s", table->file.path,
                         table->file.names.items[column],
                         column_info->role == ROLE_ANNOTATION ? "has one value at each point"
                                                              : reasons[column_info->hint]);
    }
}

Status timings_split_series(TimingsTable *table) {
    size_t column_count = table->file.names.count;
    bool is_weak = table->import->is_weak;
    add_unknown_sources(table);
    for (size_t column = 0; column < column_count; column++)
        if (table->columns[column].role == ROLE_SERIES)
            add_series_column(table, column);
    /* Columns without a hint go first: they are settings, and define the points that the others are tested
     * on. */
    for (int has_hint = 0; has_hint <= 1; has_hint++)
        for (size_t column = 0; column < column_count; column++)
            if (table->columns[column].role == ROLE_UNDECIDED &&
                (table->columns[column].hint != 0) == has_hint)
                TRY(decide_role(table, column));
    if (is_weak && table->role_columns[ROLE_RANKS] < 0 && table->role_columns[ROLE_THREADS] < 0)
        return FAILURE(STATUS_BAD_INPUT,
                       "%s: --weak needs a column of ranks or threads; name it with --column",
                       table->file.path);
    for (size_t column = 0; column < column_count; column++)
        if (table->columns[column].role == ROLE_SIZE ||
            (is_weak && table->columns[column].role == ROLE_BYTES))
            TRY(add_size_column(table, column));
    EACH (row, &table->rows) {
        row->is_weak |= is_weak;
        if (row->is_weak)
            strings_add(&row->parameters, "weak=yes");
    }
    for (size_t column = 0; column < column_count; column++)
        if (table->columns[column].role == ROLE_ANNOTATION)
            TRY(check_annotation(table, column));
    note_ignored_columns(table);
    return STATUS_OK;
}
