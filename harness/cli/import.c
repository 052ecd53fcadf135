#include "harness/cli/command.h"
#include "harness/importers/importer.h"
#include "harness/storage/run_writer.h"
#include "harness/util/scope.h"

#include <time.h>

static constexpr size_t MAX_NOTES = 20;

static const Option OPTIONS[] = {
    {"out", "DIR", "the new run's directory (default: a new one under results/)"},
    {"fabric", "FABRIC", "the fabric that the logs measured"},
    {"label", "TEXT", "a name for these results in tables and figures"},
    {"source", "imported|published", "published is for figures from a paper (default: imported)"},
    {"date", "YYYY-MM-DD", "when they were measured, which orders trends (default: now)"},
    {"kind", "kernel|pair|group", "what a CSV's rows are, if the guess is wrong"},
    {"encoding", "NAME", "the files' encoding (default: UTF-8)"},
    {"decimal", "point|comma", "a CSV's decimal mark (default: worked out)"},
    {"column", "ROLE=NAME[:UNIT]",
     "the role of a CSV's column: time, ranks, threads, bytes, size, series, ignore"},
    {"weak", nullptr, "a CSV's problem size grows with the workers"},
    {"tables", "launches|series",
     "what the logs' tables of one benchmark are (default: from their headings)"},
    {0}};

static Status parse_date(const char *date, const char **timestamp) {
    struct tm day = {};
    const char *end = strptime(date, "%Y-%m-%d", &day);
    /* timegm normalizes the 31st of February to a day of March. */
    int given_day = day.tm_mday;
    timegm(&day);
    char text[32];
    if (!end || *end || day.tm_year < 0 || day.tm_mday != given_day ||
        !strftime(text, sizeof text, "%Y-%m-%dT00:00:00Z", &day))
        return FAILURE(STATUS_BAD_INPUT, "--date needs a day like 2024-01-31, not '%s'", date);
    *timestamp = text_intern(text);
    return STATUS_OK;
}

static Status fill_header(const Arguments *arguments, RunHeader *header) {
    const char *label = arguments_get_value(arguments, "label"),
               *date = arguments_get_value(arguments, "date");
    header->label = text_intern(label ? label : "");
    STRINGS_ADD(&header->command, "mpimeter", "import");
    strings_extend(&header->command, &arguments->words);
    return date ? parse_date(date, &header->started) : STATUS_OK;
}

/* The argument parser has validated each enumerated value. */
static Import create_import(const Arguments *arguments) {
    const char *kind = arguments_get_value(arguments, "kind"),
               *decimal = arguments_get_value(arguments, "decimal"),
               *tables = arguments_get_value(arguments, "tables");
    return (Import){.fabric = arguments_get_value(arguments, "fabric"),
                    .source = text_equals(arguments_get_value(arguments, "source"), "published")
                                  ? SOURCE_PUBLISHED
                                  : SOURCE_IMPORTED,
                    .has_kind = kind,
                    .kind = text_equals(kind, "kernel")  ? KIND_KERNEL
                            : text_equals(kind, "group") ? KIND_GROUP
                                                         : KIND_PAIR,
                    .encoding = arguments_get_value(arguments, "encoding"),
                    .decimal = (char)(!decimal                        ? 0
                                      : text_equals(decimal, "comma") ? ','
                                                                      : '.'),
                    .column_options = arguments_get_values(arguments, "column"),
                    .is_weak = arguments_get_value(arguments, "weak"),
                    .table_policy = !tables                         ? TABLES_BY_EVIDENCE
                                    : text_equals(tables, "series") ? TABLES_AS_SERIES
                                                                    : TABLES_AS_LAUNCHES};
}

/* A log that is read twice would count as two launches. */
static Status read_files(const Strings *paths, Import *import) {
    AUTO(string_map_free) StringMap seen = {};
    EACH (path, paths) {
        AUTO_FREE char *resolved = realpath(*path, nullptr);
        if (string_map_add(&seen, resolved ? resolved : *path))
            TRY(import_read_file(import, *path));
        else
            strings_addf(&import->notes, "%s is named twice, and was read once", *path);
    }
    return STATUS_OK;
}

static Status store_results(RunWriter *writer, Import *import) {
    TRY(run_writer_add_summaries(writer, &import->launches));
    for (size_t i = 0; i < import->notes.count && i <= MAX_NOTES; i++) {
        AUTO_FREE char *note = i < MAX_NOTES
                                   ? text_copy(import->notes.items[i])
                                   : text_format("and %zu more such notes", import->notes.count - i);
        log_message("%s", note);
        TRY(run_writer_add_note(writer, note));
    }
    TRY(run_writer_mark_complete(writer));
    size_t count = import->launches.count;
    AUTO_FREE char *word = text_quote_for_shell(writer->path);
    log_message("imported %zu launch%s; see them with `mpimeter show %s`", count, count == 1 ? "" : "es",
                word);
    return STATUS_OK;
}

static Status run_import(const Arguments *arguments) {
    if (!arguments->operands.count)
        return FAILURE(STATUS_BAD_INPUT, "name the files to import: mpimeter import FILE... --out DIR");
    AUTO(run_header_free) RunHeader header = run_header_create();
    AUTO(import_free) Import import = create_import(arguments);
    AUTO(run_writer_close) RunWriter writer = {};
    TRY(fill_header(arguments, &header));
    TRY(read_files(&arguments->operands, &import));
    TRY(run_writer_create(&writer, arguments_get_value(arguments, "out"), &header));
    return store_results(&writer, &import);
}

const Command import_command = {
    .name = "import",
    .operands = "FILE... --out DIR",
    .summary = "Make a run from OSU, IMB or NetPIPE logs, or from a CSV of timings",
    .options = (const Option *const[]){OPTIONS, nullptr},
    .examples = "mpimeter import osu_latency.*.log osu_bw.*.log --fabric ib --out results/ib\n"
                "mpimeter import timings.csv --label solver --out results/solver",
    .run = run_import};
