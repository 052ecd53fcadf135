#include "harness/importers/log_tables.h"

#include "harness/credentials/credentials.h"
#include "harness/util/scope.h"
#include "harness/util/units.h"

#include <ctype.h>
#include <math.h>
#include <regex.h>

static constexpr size_t MAX_HEADING_LINES = 64;
static constexpr size_t MAX_SECTION_BYTES = 100;
/* Launches of one measurement have differed by a factor of 3.3. */
static constexpr double MAX_LAUNCH_RATIO = 5;

/* Lines that say nothing about the conditions: diagnostics, and the output of `time`. */
static const char NOISE_PATTERN[] = "^\\[[^] ]*[0-9]\\]|warn|^(real|user|sys)[ \t]+[0-9]";
/* Parts of a line that change from launch to launch: counters, dates and times. */
static const char VOLATILE_PATTERN[] =
    "\\b(run|launch|rep|repeat|repetition|trial|iter|iteration|round|pass|attempt|sample|job|jobid|job "
    "id|pid)"
    "[ #:=_-]*[0-9]+( ?(of|/) ?[0-9]+)?|"
    "\\b(mon|tue|wed|thu|fri|sat|sun)[a-z0-9, ]* [0-9]{2}:[0-9]{2}:[0-9]{2}( [ap]m)?( [a-z]{3,4})?( "
    "[0-9]{4})?|"
    "[0-9]{4}-[0-9]{2}-[0-9]{2}t?|[0-9]{1,2}:[0-9]{2}:[0-9]{2}([.,][0-9]+)?(z|[+-][0-9:]{4,5})?";

typedef struct {
    regex_t noise, volatile_part;
} Patterns;

static bool starts_tool_comments(const char *line) {
    static const char *const prefixes[] = {"OSU ",  "OMB ",          "Datatype:", "Send Buffer on ", "Size",
                                           "bytes", "Benchmarking ", "Intel",     "Using NCCL"};
    const char *text = line + strspn(line, "# \t");
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(text, prefixes[i]))
            return true;
    return false;
}

static bool is_table_row(const char *line) {
    size_t digit_count = strspn(line, "0123456789");
    return digit_count && (isdigit((unsigned char)line[digit_count + strspn(line + digit_count, " \t")]) ||
                           strstr(line, "Mbps in"));
}

static void add_heading_line(Strings *heading, const Patterns *patterns, const char *line) {
    if (regexec(&patterns->noise, line, 0, nullptr, 0) == 0)
        return;
    AUTO_FREE char *prefix = text_format("%.2000s", line), *redacted = credentials_redact_line(prefix),
                   *copy = text_format("%.1000s", redacted);
    regmatch_t match;
    for (char *at = copy; regexec(&patterns->volatile_part, at, 1, &match, 0) == 0; at += match.rm_eo)
        memset(at + match.rm_so, ' ', (size_t)(match.rm_eo - match.rm_so));
    AUTO(strings_free) Strings words = strings_split(copy, " \t=#*");
    AUTO(strings_free) Strings kept = {};
    EACH (word, &words)
        if ((*word)[strspn(*word, "-_+~:.,<>[]()|")])
            strings_add(&kept, *word);
    AUTO_FREE char *joined = strings_join(&kept, " ");
    if (*joined)
        strings_add(heading, joined);
}

/* The lines from `begin` up to `end` that no benchmark printed. */
static Strings read_heading(const Log *log, const Patterns *patterns, size_t begin, size_t end) {
    Strings heading = {};
    bool in_tool_comments = false;
    for (size_t i = begin; i < end; i++) {
        const char *line = log->lines.items[i];
        if (*line != '#' && *line)
            in_tool_comments = false;
        else if (*line)
            in_tool_comments |= starts_tool_comments(line);
        if (text_starts_with(line, "# All processes entering"))
            in_tool_comments = false;
        else if (*line && !in_tool_comments && !is_table_row(line))
            add_heading_line(&heading, patterns, line);
    }
    return heading;
}

/* Joins the last `line_count` lines of the heading that are not in `footer`. */
static char *join_heading(const Strings *heading, const Strings *footer, size_t line_count) {
    AUTO(strings_free) Strings lines = {};
    size_t skipped = 0;
    while (skipped < heading->count && skipped < footer->count &&
           text_equals(heading->items[skipped], footer->items[skipped]))
        skipped++;
    for (size_t i = skipped; i < heading->count; i++)
        if (heading->count - i <= line_count)
            strings_add(&lines, heading->items[i]);
    return strings_join(&lines, "; ");
}

static LaunchRecord *get_launch(const Import *import, const LogTable *table) {
    return &import->launches.items[table->launch_index];
}

/* The index of the table's series in `series`. */
static size_t intern_series(StringMap *series, const Log *log, const LogTable *table) {
    const JobIdentity *job = &get_launch(log->import, table)->identity;
    AUTO_FREE char *key =
        text_format("%s\x1f%s\x1f%s\x1f%s", job->benchmark, job->variant, job->input, job->parameters);
    return string_map_intern(series, key);
}

static size_t count_lines(const char *joined_heading) {
    size_t count = *joined_heading != '\0';
    for (const char *at = joined_heading; (at = strstr(at, "; ")); at++)
        count++;
    return count;
}

/* Sets each table's `heading`, and returns one joined heading for each. What also follows the last table is a
 * footer. What precedes the first table may be the job's preamble, so it keeps only as many lines as the next
 * heading of its series. */
static Strings read_headings(Log *log) {
    Patterns patterns;
    if (regcomp(&patterns.noise, NOISE_PATTERN, REG_EXTENDED | REG_ICASE | REG_NOSUB) ||
        regcomp(&patterns.volatile_part, VOLATILE_PATTERN, REG_EXTENDED | REG_ICASE))
        memory_fail_allocation(sizeof patterns);
    LogTable *tables = log->tables.items;
    size_t count = log->tables.count, first_line_count = 0;
    AUTO(strings_free)
    Strings footer = read_heading(log, &patterns, tables[count - 1].last_line + 1, log->lines.count);
    Strings headings = {};
    AUTO(string_map_free) StringMap series = {};
    intern_series(&series, log, &tables[0]);
    strings_add(&headings, "");
    for (size_t i = 1; i < count; i++) {
        AUTO(strings_free)
        Strings lines = read_heading(log, &patterns, tables[i - 1].last_line + 1, tables[i].first_line);
        AUTO_FREE char *heading = join_heading(&lines, &footer, MAX_HEADING_LINES);
        if (!first_line_count && !intern_series(&series, log, &tables[i]))
            first_line_count = count_lines(heading);
        strings_add(&headings, heading);
    }
    AUTO(strings_free) Strings lines = read_heading(log, &patterns, 0, tables[0].first_line);
    free(headings.items[0]);
    headings.items[0] = join_heading(&lines, &(Strings){}, first_line_count);
    AUTO_FREE char *preamble = join_heading(&lines, &(Strings){}, MAX_HEADING_LINES);
    tables[0].heading = text_intern(preamble);
    for (size_t i = 1; i < count; i++)
        tables[i].heading = *headings.items[i] ? text_intern(headings.items[i]) : tables[i - 1].heading;
    regfree(&patterns.noise);
    regfree(&patterns.volatile_part);
    return headings;
}

static void add_section(LaunchRecord *launch, const char *heading, StringMap *long_headings) {
    size_t length = strlen(heading);
    AUTO_FREE char *section = length <= MAX_SECTION_BYTES
                                  ? text_copy(heading)
                                  : text_format("%zu: ...%s", string_map_intern(long_headings, heading) + 1,
                                                heading + length - MAX_SECTION_BYTES);
    if (*section)
        import_add_parameter(launch, "section", section);
}

/* A section starts where a series recurs under another heading, and includes the tables that follow. */
static void assign_sections(Log *log) {
    size_t count = log->tables.count;
    AUTO(strings_free) Strings headings = read_headings(log);
    AUTO_FREE const char **sections = memory_allocate(count, sizeof *sections);
    AUTO_FREE const char **last_headings = memory_allocate(count, sizeof *last_headings); /* by series */
    AUTO(string_map_free) StringMap series = {}, long_headings = {};
    bool has_sections = false;
    for (size_t i = 0; i < count; i++) {
        const char *heading = headings.items[i];
        const char **last = &last_headings[intern_series(&series, log, &log->tables.items[i])];
        bool starts_section = *last && *heading && !text_equals(*last, heading);
        sections[i] = !i || starts_section ? heading : sections[i - 1];
        has_sections |= starts_section;
        if (!*last || *heading)
            *last = heading;
    }
    for (size_t i = 0; i < count && has_sections; i++)
        add_section(get_launch(log->import, &log->tables.items[i]), sections[i], &long_headings);
    if (has_sections)
        strings_addf(&log->import->notes,
                     "%s: tables under different headings are separate series; --tables launches pools them",
                     log->path);
}

/* Fails if a quarter of the sizes that both tables have differ more than launches do. Sizes are ascending. */
static Status check_same_series(const Import *import, const LogTable *first, const LogTable *later) {
    const LaunchRecord *first_launch = get_launch(import, first), *later_launch = get_launch(import, later);
    const Measurement *first_example = nullptr, *later_example = nullptr;
    size_t shared_count = 0, distant_count = 0;
    for (size_t i = 0, k = 0; i < first_launch->measurements.count && k < later_launch->measurements.count;) {
        const Measurement *a = &first_launch->measurements.items[i],
                          *b = &later_launch->measurements.items[k];
        i += a->bytes <= b->bytes;
        k += b->bytes <= a->bytes;
        if (a->bytes != b->bytes || *a->error || *b->error)
            continue;
        shared_count++;
        if (fmax(a->median, b->median) > MAX_LAUNCH_RATIO * fmin(a->median, b->median) && !distant_count++) {
            first_example = a;
            later_example = b;
        }
    }
    if (!first_example || 4 * distant_count < shared_count)
        return STATUS_OK;
    return FAILURE(
        STATUS_BAD_INPUT,
        "%s, line %zu has %s at %s, where %s, line %zu has %s, so they may be different measurements; "
        "split them with --tables series, or pool them with --tables launches",
        later_launch->file, later->first_line + 1, format_seconds(later_example->median).text,
        format_bytes(later_example->bytes).text, first_launch->file, first->first_line + 1,
        format_seconds(first_example->median).text);
}

/* For the first tables of one series in two files. A file without a heading says nothing. */
static Status check_same_heading(const Import *import, const LogTable *first, const LogTable *later) {
    if (!first->heading || !*first->heading || !*later->heading ||
        text_equals(first->heading, later->heading))
        return STATUS_OK;
    size_t start = 0;
    for (size_t i = 0; first->heading[i] && first->heading[i] == later->heading[i]; i++)
        start = text_starts_with(first->heading + i, "; ") ? i + 1 + (later->heading[i + 1] == ' ') : start;
    return FAILURE(
        STATUS_BAD_INPUT,
        "%s has '%.100s' above its table, where %s has '%.100s', so they may be different measurements; "
        "split them with --tables series, or pool them with --tables launches",
        get_launch(import, later)->file, later->heading + start, get_launch(import, first)->file,
        first->heading + start);
}

static int compare_first_lines(const void *a, const void *b) {
    size_t first = ((const LogTable *)a)->first_line, second = ((const LogTable *)b)->first_line;
    return (first > second) - (first < second);
}

Status log_separate_tables(Log *log) {
    Import *import = log->import;
    if (import->table_policy == TABLES_AS_LAUNCHES)
        return STATUS_OK;
    qsort(log->tables.items, log->tables.count, sizeof *log->tables.items, compare_first_lines);
    if (import->table_policy == TABLES_BY_EVIDENCE)
        assign_sections(log);
    AUTO(string_map_free) StringMap own_series = {};
    EACH (table, &log->tables) {
        if (import->table_policy == TABLES_AS_SERIES) {
            AUTO_FREE char *position = text_format("%s:%zu", log->path, table->first_line + 1);
            import_add_parameter(get_launch(import, table), "table", position);
        }
        size_t index = intern_series(&import->series, log, table);
        bool is_first_in_file = string_map_add(&own_series, import->series.keys.items[index]);
        if (index == import->first_tables.count) {
            PUSH(&import->first_tables, *table);
            continue;
        }
        if (is_first_in_file)
            TRY(check_same_heading(import, &import->first_tables.items[index], table));
        TRY(check_same_series(import, &import->first_tables.items[index], table));
    }
    return STATUS_OK;
}
