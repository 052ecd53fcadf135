#include "harness/report/renderers/verdict_json.h"

#include "harness/report/gate/labels.h"
#include "harness/report/renderers/json.h"
#include "harness/util/scope.h"

static void set_text(json_t *object, const char *key, const char *text) {
    json_object_set_new(object, key, text ? json_create_text(text) : json_null());
}

static void set_number(json_t *object, const char *key, double value) {
    json_object_set_new(object, key, json_create_number(value));
}

static void set_integer(json_t *object, const char *key, uint64_t value) {
    json_object_set_new(object, key, json_integer((json_int_t)value));
}

static void set_bool(json_t *object, const char *key, bool value) {
    json_object_set_new(object, key, json_boolean(value));
}

/* The value under `key`, and its interval under "low" and "high". */
static void set_estimate(json_t *object, const char *key, Estimate estimate) {
    set_number(object, key, estimate.value);
    set_number(object, "low", estimate.low);
    set_number(object, "high", estimate.high);
}

/* The new array belongs to `object`. */
static json_t *add_array(json_t *object, const char *key) {
    json_t *array = json_array();
    json_object_set_new(object, key, array);
    return array;
}

/* The new object belongs to `array`. */
static json_t *append_object(json_t *array) {
    json_t *object = json_object();
    json_array_append_new(array, object);
    return object;
}

static void set_strings(json_t *object, const char *key, const Strings *strings) {
    json_t *array = add_array(object, key);
    EACH (text, strings)
        json_array_append_new(array, json_create_text(*text));
}

static void set_run_paths(json_t *object, const char *key, const Runs *runs) {
    json_t *array = add_array(object, key);
    EACH (run, runs)
        json_array_append_new(array, json_create_text(run->path));
}

static void set_changes(json_t *object, const Changes *changes) {
    json_t *array = add_array(object, "changes");
    EACH (change, changes) {
        json_t *entry = append_object(array);
        set_text(entry, "what", change->name);
        set_text(entry, "before", change->before);
        set_text(entry, "after", change->after);
    }
}

/* Appends an object with the span's key and sizes, and returns it. */
static json_t *append_span(json_t *array, const SizeSpan *span) {
    const PointKey *key = &span->key;
    json_t *entry = append_object(array);
    set_text(entry, "benchmark", key->benchmark);
    set_text(entry, "variant", key->variant);
    set_text(entry, "input", key->input);
    set_text(entry, "parameters", key->parameters);
    set_text(entry, "fabric", key->fabric);
    set_text(entry, "source", key->source);
    set_text(entry, "label", key->label);
    set_integer(entry, "ranks", (uint64_t)key->ranks);
    set_integer(entry, "threads", (uint64_t)key->threads);
    set_integer(entry, "bytes", key->bytes);
    set_integer(entry, "last_bytes", span->last_bytes);
    return entry;
}

static void append_finding(json_t *array, const Finding *finding) {
    json_t *entry = append_span(array, &finding->span);
    set_text(entry, "span", span_get_kind_name(finding->span.kind));
    set_text(entry, "result", outcome_get_name(finding->outcome));
    set_number(entry, "baseline", finding->baseline.value);
    set_number(entry, "candidate", finding->candidate.value);
    set_estimate(entry, "ratio", finding->ratio);
    set_number(entry, "allowed", finding->margin);
    set_number(entry, "p", finding->p_value);
    set_integer(entry, "baseline_launches", finding->baseline_launch_count);
    set_integer(entry, "candidate_launches", finding->candidate_launch_count);
    set_bool(entry, "measured_again", finding->is_remeasured);
    set_number(entry, "bound", finding->bound);
    set_bool(entry, "intermittent", finding->is_intermittent);
    set_integer(entry, "slow_launches", finding->slow_launch_count);
    set_number(entry, "slow_ratio", finding->slow_ratio);
    set_integer(entry, "excluded_runs", finding->excluded_run_count);
    AUTO_FREE char *host_effect =
        finding->host.state == HOST_UNCHANGED ? nullptr : control_describe_effect(&finding->host);
    set_text(entry, "host", host_effect);
    if (finding->outcome == OUTCOME_INCONSISTENT) {
        set_text(entry, "fast_run", finding->fast_run->path);
        set_text(entry, "slow_run", finding->slow_run->path);
    }
}

static void append_gap(json_t *array, const Gap *gap) {
    json_t *entry = append_span(array, &gap->span);
    set_text(entry, "result", gap_get_name(gap->kind));
    set_text(entry, "reason", gap->reason);
}

static void append_check(json_t *array, const LimitCheck *check) {
    json_t *entry = check->span.count ? append_span(array, &check->span) : append_object(array);
    set_text(entry, "limit", check->limit->text);
    set_integer(entry, "line", check->limit->line);
    set_text(entry, "result", limit_result_get_name(check->result));
    set_text(entry, "unit", unit_get_symbol(limit_check_get_unit(check)));
    set_number(entry, "bound", check->limit->bound);
    set_estimate(entry, "value", check->value);
    set_integer(entry, "launches", check->launch_count);
    set_integer(entry, "violations", check->violation_count);
}

static json_t *coverage_to_json(const Coverage *coverage) {
    json_t *hosts = json_object();
    set_strings(hosts, "measured", &coverage->measured);
    set_strings(hosts, "unmeasured", &coverage->unmeasured);
    set_integer(hosts, "unmeasured_count", coverage->unmeasured_count);
    return hosts;
}

void verdict_write_json(const Comparison *comparison, FILE *out) {
    json_t *document = json_object();
    set_text(document, "verdict", verdict_get_name(comparison->verdict));
    set_number(document, "threshold", comparison->rules->threshold);
    set_run_paths(document, "baseline", comparison->baseline);
    set_run_paths(document, "candidate", comparison->candidate);
    set_bool(document, "incomplete", comparison->is_incomplete);
    json_object_set_new(document, "launches_needed",
                        comparison->required_launch_count
                            ? json_integer((json_int_t)comparison->required_launch_count)
                            : json_null());
    set_integer(document, "ignored", comparison->matched.ignored_count);
    json_t *findings = add_array(document, "findings");
    EACH (finding, &comparison->findings)
        append_finding(findings, finding);
    json_t *gaps = add_array(document, "not_judged");
    EACH (gap, &comparison->gaps)
        append_gap(gaps, gap);
    json_t *checks = add_array(document, "limits");
    EACH (check, &comparison->checks)
        append_check(checks, check);
    set_changes(document, &comparison->changes);
    json_object_set_new(document, "hosts", coverage_to_json(&comparison->coverage));
    AUTO(strings_free) Strings conditions = conditions_get_names(comparison->conditions);
    set_strings(document, "conditions", &conditions);
    json_print_document(document, out);
}

void trend_write_json(const Trend *trend, FILE *out) {
    json_t *document = json_object(), *shifts = add_array(document, "shifts");
    EACH (shift, &trend->shifts) {
        json_t *entry = append_span(shifts, &trend->series.items[shift->series_index].span);
        set_text(entry, "run", trend->runs->items[shift->run].path);
        set_number(entry, "before", shift->before);
        set_number(entry, "after", shift->after);
        set_changes(entry, &shift->changes);
    }
    json_t *series_array = add_array(document, "tracks");
    EACH (series, &trend->series) {
        json_t *runs = add_array(append_span(series_array, &series->span), "runs");
        EACH (run_time, &series->run_times) {
            json_t *entry = append_object(runs);
            set_text(entry, "run", trend->runs->items[run_time->run].path);
            set_number(entry, "seconds", run_time->time.value);
        }
    }
    json_print_document(document, out);
}
