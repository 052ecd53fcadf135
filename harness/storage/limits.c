#include "harness/storage/limits.h"

#include "harness/util/files.h"
#include "harness/util/scope.h"
#include "harness/util/string_map.h"
#include "harness/util/units.h"

#include <string.h>

static constexpr size_t MAX_FILE_SIZE = 1 << 20;
#define EXAMPLE "pingpong bytes=8 latency <= 2 us"

static const char *const SELECTOR_PREFIXES[SELECTOR_FIELD_COUNT] = {
    [SELECTOR_BENCHMARK] = "benchmark=", [SELECTOR_VARIANT] = "variant=", [SELECTOR_INPUT] = "input=",
    [SELECTOR_FABRIC] = "fabric=",       [SELECTOR_SOURCE] = "source=",   [SELECTOR_LABEL] = "label=",
    [SELECTOR_RANKS] = "ranks=",         [SELECTOR_THREADS] = "threads="};

static const struct {
    const char *name;
    double factor;
    bool is_rate;
} UNITS[] = {{"ns", 1e-9, false},     {"us", 1e-6, false},     {"µs", 1e-6, false},
             {"μs", 1e-6, false},     {"ms", 1e-3, false},     {"s", 1, false},
             {"B/s", 1, true},        {"kB/s", 1e3, true},     {"MB/s", 1e6, true},
             {"GB/s", 1e9, true},     {"KiB/s", 0x1p10, true}, {"MiB/s", 0x1p20, true},
             {"GiB/s", 0x1p30, true}, {"Mbit/s", 125e3, true}, {"Gbit/s", 125e6, true}};

static const struct {
    const char *text;
    bool is_lower_bound;
} RELATIONS[] = {{"<=", false}, {"≤", false}, {"at most", false},
                 {">=", true},  {"≥", true},  {"at least", true}};

static Status parse_bound(char *text, Limit *limit) {
    size_t digit_count = strspn(text, "0123456789.,eE+-");
    const char *unit = text + digit_count + strspn(text + digit_count, " \t");
    for (size_t i = 0; i < COUNT_OF(UNITS); i++)
        if (UNITS[i].is_rate == limit->is_bandwidth && text_equals(UNITS[i].name, unit)) {
            text[digit_count] = '\0';
            TRY(parse_number("the bound", text, 1e-9, 1e15, &limit->bound));
            limit->bound *= UNITS[i].factor;
            return STATUS_OK;
        }
    return FAILURE(STATUS_BAD_INPUT, "'%s' must be a number and one of %s", text,
                   limit->is_bandwidth ? "B/s, kB/s, MB/s, GB/s, KiB/s, MiB/s, GiB/s, Mbit/s or Gbit/s"
                                       : "ns, us, ms or s");
}

static Status parse_selector(const char *word, Limit *limit) {
    if (text_starts_with(word, "bytes=")) {
        Sizes sizes;
        if (strchr(word, ','))
            return FAILURE(STATUS_BAD_INPUT, "'%s' must be one size or a range, like bytes=1M:4M", word);
        TRY(parse_sizes("bytes", word + strlen("bytes="), &sizes));
        limit->first_bytes = sizes.items[0];
        limit->last_bytes = sizes.items[sizes.count - 1];
        free(sizes.items);
        return STATUS_OK;
    }
    for (SelectorField field = 0; field < SELECTOR_FIELD_COUNT; field++)
        if (text_starts_with(word, SELECTOR_PREFIXES[field])) {
            PUSH(&limit->selectors, (Selector){field, text_intern(word + strlen(SELECTOR_PREFIXES[field]))});
            return STATUS_OK;
        }
    return FAILURE(
        STATUS_BAD_INPUT,
        "'%s' must be NAME=VALUE, for bytes, fabric, variant, input, ranks, threads, label or source", word);
}

static Status parse_subject(const Strings *words, Limit *limit) {
    if (words->count < 2 || strchr(words->items[0], '='))
        return FAILURE(STATUS_BAD_INPUT, "name a benchmark and a metric, as in: " EXAMPLE);
    const char *metric = words->items[words->count - 1];
    bool is_time = text_equals(metric, "latency") || text_equals(metric, "time");
    if (!is_time && !text_equals(metric, "bandwidth"))
        return FAILURE(STATUS_BAD_INPUT, "the metric is latency, time or bandwidth, not '%s'", metric);
    if (is_time == limit->is_bandwidth)
        return FAILURE(STATUS_BAD_INPUT, "%s takes %s", metric, is_time ? "<=" : ">=");
    PUSH(&limit->selectors, (Selector){SELECTOR_BENCHMARK, text_intern(words->items[0])});
    for (size_t i = 1; i + 1 < words->count; i++)
        TRY(parse_selector(words->items[i], limit));
    return STATUS_OK;
}

static Status parse_limit(char *line, Limit *limit) {
    for (size_t i = 0; i < COUNT_OF(RELATIONS); i++) {
        char *relation = strstr(line, RELATIONS[i].text);
        if (!relation)
            continue;
        *relation = '\0';
        limit->is_bandwidth = RELATIONS[i].is_lower_bound;
        AUTO(strings_free) Strings words = strings_split(line, " \t");
        TRY(parse_subject(&words, limit));
        return parse_bound(text_trim(relation + strlen(RELATIONS[i].text)), limit);
    }
    return FAILURE(STATUS_BAD_INPUT, "a limit needs <= or >=, as in: " EXAMPLE);
}

Status limits_read_file(const char *path, const char *encoding, Limits *limits) {
    AUTO_FREE char *text = nullptr;
    TRY(file_read_text(path, encoding, "--limits-encoding", MAX_FILE_SIZE, &text));
    size_t line_number = 0, previous_count = limits->count;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        line_number++;
        line[strcspn(line, "#")] = '\0';
        line = text_trim(line);
        if (!*line)
            continue;
        PUSH(limits, (Limit){.text = text_intern(line), .line = line_number, .last_bytes = UINT64_MAX});
        if (parse_limit(line, &limits->items[limits->count - 1]))
            return FAILURE(STATUS_BAD_INPUT, "%s, line %zu: %s", path, line_number, error_get_message());
    }
    if (limits->count == previous_count)
        return FAILURE(STATUS_BAD_INPUT, "%s holds no limit; add lines like: " EXAMPLE, path);
    return STATUS_OK;
}
