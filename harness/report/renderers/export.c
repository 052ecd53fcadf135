#include "harness/report/renderers/export.h"

#include "harness/report/renderers/escape.h"
#include "harness/report/renderers/json.h"
#include "harness/util/scope.h"

static const char *const COLUMNS[] = {
    "benchmark", "variant",   "input",  "fabric", "source", "ranks",    "threads",          "bytes",
    "metric",    "unit",      "value",  "low",    "high",   "launches", "parameters",       "label",
    "version",   "statistic", "failed", "wire",   "flags",  "baseline", "baseline_workers", "baseline_time"};

static json_t *key_to_json(const PointKey *key) {
    return json_pack("{ss ss ss ss ss si si sI ss ss si}", "benchmark", key->benchmark, "variant",
                     key->variant, "input", key->input, "fabric", key->fabric, "source", key->source, "ranks",
                     key->ranks, "threads", key->threads, "bytes", (json_int_t)key->bytes, "parameters",
                     key->parameters, "label", key->label, "version", key->version);
}

static void add_row(json_t *rows, const json_t *shared, Metric metric) {
    if (!estimate_is_defined(metric.estimate))
        return;
    json_t *row = json_copy((json_t *)shared);
    json_object_update_new(
        row, json_pack("{ss ss sf so so sI}", "metric", metric.name, "unit", metric.unit, "value",
                       metric.estimate.value, "low", json_create_number(metric.estimate.low), "high",
                       json_create_number(metric.estimate.high), "launches", (json_int_t)metric.launches));
    json_array_append_new(rows, row);
}

static void add_rows(json_t *rows, const Summary *summary, Statistic statistic) {
    json_t *shared = key_to_json(&summary->key);
    AUTO(strings_free) Strings names = flags_list_names(summary->flags);
    AUTO_FREE char *flags = strings_join(&names, " ");

    json_object_update_new(shared, json_pack("{ss sI ss ss}", "statistic", statistic_get_name(statistic),
                                             "failed", (json_int_t)summary->failures, "wire",
                                             verification_names[summary->verification], "flags", flags));
    size_t launches = summary->launches;
    add_row(rows, shared, (Metric){"time", "s", summary->time, launches});
    add_row(rows, shared, (Metric){"bandwidth", "B/s", summary->bandwidth, launches});
    EACH (metric, &summary->values)
        add_row(rows, shared, *metric);
    const Summary *baseline = summary->baseline;
    if (baseline)
        json_object_update_new(shared,
                               json_pack("{ss sI sf}", "baseline", baseline->key.variant, "baseline_workers",
                                         (json_int_t)summary_count_workers(baseline), "baseline_time",
                                         baseline->time.value));
    add_row(rows, shared, (Metric){"speedup", "", summary->speedup, launches});
    add_row(rows, shared, (Metric){"efficiency", "", summary->efficiency, launches});
    add_row(rows, shared, (Metric){"karp_flatt", "", summary->karp_flatt, launches});
    add_row(rows, shared, (Metric){"scaled_speedup", "", summary->scaled_speedup, launches});
    add_row(rows, shared, (Metric){"weak_efficiency", "", summary->weak_efficiency, launches});
    json_decref(shared);
}

static void write_field(FILE *out, const json_t *value) {
    if (json_is_string(value))
        escape_write_text(out, ESCAPE_CSV, json_string_value(value));
    else if (json_is_integer(value))
        fprintf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        fprintf(out, "%.12g", json_real_value(value));
}

void export_write_csv(const Analysis *analysis, FILE *out) {
    for (size_t column = 0; column < COUNT_OF(COLUMNS); column++)
        fprintf(out, "%s%c", COLUMNS[column], column + 1 < COUNT_OF(COLUMNS) ? ',' : '\n');
    EACH (summary, &analysis->summaries) {
        json_t *rows = json_array(), *row;
        add_rows(rows, summary, analysis->options.statistic);
        size_t i;
        json_array_foreach (rows, i, row)
            for (size_t column = 0; column < COUNT_OF(COLUMNS); column++) {
                write_field(out, json_object_get(row, COLUMNS[column]));
                fputc(column + 1 < COUNT_OF(COLUMNS) ? ',' : '\n', out);
            }
        json_decref(rows);
    }
}

void export_write_json(const Analysis *analysis, const Page *page, FILE *out) {
    json_t *runs = json_array(), *rows = json_array(), *failures = json_array();
    EACH (run, analysis->runs) {
        json_array_append_new(runs,
                              json_pack("{so ss ss sb so}", "path", json_create_text(run->path), "started",
                                        run->header.started, "label", run->header.label, "complete",
                                        run->complete, "notes", json_from_strings(&run->notes)));
        EACH (result, &run->results)
            if (result->error) {
                json_t *failure = key_to_json(&result->key);
                json_object_set_new(failure, "error", json_string(result->error));
                json_array_append_new(failures, failure);
            }
    }
    EACH (summary, &analysis->summaries)
        add_rows(rows, summary, analysis->options.statistic);
    json_t *document = json_pack("{so so so}", "runs", runs, "rows", rows, "failures", failures);
    json_object_update_new(document, page_to_json(page));
    json_print_document(document, out);
}
