#include "harness/importers/log.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

static const char DIGITS[] = "0123456789";
/* Keeps every time that a log can state within the limits of a run. */
static constexpr size_t MAX_DIGITS = 15;
/* Bounds the memory of the headers that each launch stores. */
static constexpr size_t MAX_HEADER_BYTES = 1000;

/* mpirun --tag-output writes "[1,0]<stdout>:" before each line, and srun --label "0: ". */
static char *skip_rank_label(char *line) {
    char *tag = *line == '[' ? strstr(line, "]<stdout>:") : nullptr;
    if (tag)
        return text_trim(tag + strlen("]<stdout>:"));
    size_t digit_count = strspn(line, DIGITS);
    bool has_label = digit_count && line[digit_count] == ':' &&
                     (!line[digit_count + 1] || isspace((unsigned char)line[digit_count + 1]));
    return has_label ? text_trim(line + digit_count + 1) : line;
}

Log log_create(Import *import, const char *path, char *text) {
    Log log = {.import = import, .path = path};
    for (char *line; (line = strsep(&text, "\n"));) {
        line = skip_rank_label(text_trim(line));
        if (*line == '#')
            line[strnlen(line, MAX_HEADER_BYTES)] = '\0';
        PUSH(&log.lines, line);
    }
    return log;
}

void log_free(Log *log) {
    free(log->lines.items);
    free(log->tables.items);
    strings_free(&log->unsupported);
}

LaunchRecord *log_begin_launch(Log *log, size_t line_index, const char *benchmark, const char *variant) {
    PUSH(&log->tables,
         {.launch_index = log->import->launches.count, .first_line = line_index, .last_line = line_index});
    return import_begin_launch(log->import, log->path, benchmark, variant);
}

void log_extend_table(Log *log, size_t line_index) {
    log->tables.items[log->tables.count - 1].last_line = line_index;
}

bool log_continues_table(const LaunchRecord *launch, uint64_t bytes) {
    return launch && (!launch->measurements.count ||
                      bytes > launch->measurements.items[launch->measurements.count - 1].bytes);
}

void log_note_incomplete_row(Log *log, size_t line_index) {
    strings_addf(&log->import->notes, "%s, line %zu: skipped, as it is not a whole row", log->path,
                 line_index + 1);
}

bool log_parse_number(const char *word, PrintedNumber *number) {
    size_t digit_count = strspn(word, DIGITS);
    size_t decimal_count = word[digit_count] == '.' ? strspn(word + digit_count + 1, DIGITS) : 0;
    if (!digit_count || digit_count > MAX_DIGITS || decimal_count > MAX_DIGITS ||
        word[digit_count + (decimal_count ? decimal_count + 1 : 0)])
        return false;
    *number = (PrintedNumber){strtod(word, nullptr), pow(10, -(double)decimal_count)};
    return true;
}

bool log_parse_integer(const char *word, uint64_t *integer) {
    PrintedNumber number;
    if (!log_parse_number(word, &number) || number.step != 1)
        return false;
    *integer = (uint64_t)number.value;
    return true;
}
