#include "harness/report/sections/selection.h"

#include <string.h>

Selection selection_list_timed_points(Page *page, const Analysis *analysis) {
    Selection selection = {};
    EACH (summary, &analysis->summaries)
        if (summary->launches && !summary_get_endpoints(summary))
            PUSH(&selection, summary);
    page_retain_memory(page, selection.items);
    return selection;
}

Selection selection_filter_points(Page *page, const Selection *points, bool (*predicate)(const Summary *)) {
    Selection selection = {};
    EACH (summary, points)
        if (predicate(*summary))
            PUSH(&selection, *summary);
    page_retain_memory(page, selection.items);
    return selection;
}

Groups selection_group_points(Page *page, const Selection *points, unsigned fields) {
    Groups groups = {};
    KeyIndex indexes = {};
    EACH (summary, points) {
        size_t index = key_index_intern(&indexes, point_key_mask(&(*summary)->key, fields));
        if (index >= groups.count)
            PUSH(&groups, (Selection){});
        PUSH(&groups.items[index], *summary);
    }
    key_index_free(&indexes);
    EACH (group, &groups)
        page_retain_memory(page, group->items);
    page_retain_memory(page, groups.items);
    return groups;
}

const Summary *selection_find_match(const Selection *points, const Summary *reference, unsigned fields) {
    EACH (summary, points)
        if ((!(fields & KEY_BYTES) || (*summary)->key.bytes == reference->key.bytes) &&
            !(point_key_find_differences(&(*summary)->key, &reference->key) & fields))
            return *summary;
    return nullptr;
}

unsigned selection_get_varying_fields(const Selection *selection) {
    unsigned varying = 0;
    for (size_t i = 1; i < selection->count; i++) {
        unsigned differences =
            point_key_find_differences(&selection->items[i - 1]->key, &selection->items[i]->key);
        /* Versions are numbered per variant. */
        varying |= differences & KEY_VARIANT ? differences & ~KEY_VERSION : differences;
    }
    return varying;
}

static void add_part(Strings *parts, bool is_included, const char *text) {
    if (is_included && *text)
        strings_add(parts, text);
}

static void add_joined_words(Strings *parts, Strings *words, const char *separator) {
    char *joined = strings_join(words, separator);
    add_part(parts, true, joined);
    free(joined);
    strings_free(words);
}

static const char *format_parameters(Page *page, const char *parameters) {
    Strings words = strings_split(parameters, " ");
    EACH (word, &words) {
        char *end = nullptr;
        uint64_t bytes = text_starts_with(*word, "weak=") ? strtoull(*word + strlen("weak="), &end, 10) : 0;
        if (bytes && !*end) {
            free(*word);
            *word = text_format("weak=%s", format_bytes(bytes).text);
        }
    }
    return page_join_strings(page, &words, " ");
}

const char *point_key_format_name(Page *page, const PointKey *key, unsigned fields) {
    Strings parts = {}, words = {};
    add_part(&words, fields & KEY_BENCHMARK, key->benchmark);
    add_part(&words, fields & KEY_VARIANT, key->variant);
    if (fields & KEY_VERSION)
        strings_addf(&words, "v%d", key->version);
    add_joined_words(&parts, &words, " ");
    add_part(&parts, fields & KEY_INPUT, key->input);
    if (fields & KEY_INPUT && *key->input && text_equals(key->benchmark, "program"))
        strings_add_unique(&page->command_lines, key->input);
    add_part(&parts, fields & KEY_PARAMETERS, format_parameters(page, key->parameters));
    add_part(&parts, fields & KEY_BYTES && key->bytes, format_bytes(key->bytes).text);
    add_part(&words, fields & KEY_FABRIC, key->fabric);
    if (fields & KEY_LABEL && *key->label)
        strings_addf(&words, "“%s”", key->label);
    add_joined_words(&parts, &words, " ");
    if (fields & KEY_RANKS)
        strings_addf(&words, "%d rank%s", key->ranks, key->ranks == 1 ? "" : "s");
    if (fields & KEY_THREADS)
        strings_addf(&words, "%d thread%s", key->threads, key->threads == 1 ? "" : "s");
    add_joined_words(&parts, &words, " × ");
    const char *name = page_join_strings(page, &parts, ", ");
    if (text_equals(key->source, "measured"))
        return *name || !(fields & KEY_SOURCE) ? name : key->source;
    return *name ? page_format_text(page, "%s (%s)", name, key->source) : key->source;
}

const char *selection_format_title(Page *page, const Selection *selection, unsigned fields) {
    unsigned varying = selection_get_varying_fields(selection);
    PointKey key = selection->items[0]->key;
    if (varying & KEY_SOURCE)
        key.source = "measured";
    unsigned omitted_fields = KEY_SOURCE | KEY_VERSION | (key.threads == 1 ? KEY_THREADS : 0);
    return point_key_format_name(page, &key, fields & ~varying & ~omitted_fields);
}

const char *selection_format_name(Page *page, const Summary *summary, unsigned varying) {
    PointKey key = summary->key;
    /* A shared source is in the title. */
    if (!(varying & KEY_SOURCE))
        key.source = "measured";
    const char *name = point_key_format_name(page, &key, varying);
    return *name || !(varying & KEY_LABEL) ? name : "no label";
}

unsigned summary_get_title_fields(const Summary *summary) {
    return KEY_ALL & ~KEY_BYTES & ~(summary->kind == KIND_PAIR ? KEY_RANKS : 0);
}

const char *summary_format_variant(Page *page, const Summary *summary, unsigned varying) {
    unsigned workers = KEY_RANKS | (summary->key.threads > 1 ? KEY_THREADS : 0);
    return page_format_text(page, "%s on %s",
                            selection_format_name(page, summary, KEY_VARIANT | (varying & KEY_VERSION)),
                            selection_format_name(page, summary, workers));
}

const char *summary_format_baseline(Page *page, const Summary *baseline) {
    return page_format_text(page, "%s (%s%s)", summary_format_variant(page, baseline, 0),
                            format_seconds(baseline->time.value).text,
                            summary_count_workers(baseline) > 1 ? ", relative" : "");
}

const char *metric_get_label(const char *metric) {
    static const char *const labels[][2] = {
        {"split.io", "I/O"}, {"memory", "peak memory"}, {"memory.total", "all ranks"}};
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (text_equals(labels[i][0], metric))
            return labels[i][1];
    return text_starts_with(metric, "time.") || text_starts_with(metric, "split.") ? strchr(metric, '.') + 1
                                                                                   : metric;
}
