/* The runs' provenance, failures and warnings. */
#include "harness/model/environment.h"
#include "harness/report/sections/sections.h"
#include "harness/report/sections/selection.h"

enum { MAX_HOSTS_NAMED = 8, WIDE_INTERVAL = 10 };

static void add_failures(const Analysis *analysis, Page *page) {
    Table *table = nullptr;
    size_t failed_count = 0, untimed_count = 0;
    EACH (summary, &analysis->summaries) {
        if (!summary->failures)
            continue;
        if (!failed_count++) {
            page_add_heading(page, "Failures");
            table = page_add_table(page, "Failed points");
            TABLE_COLUMNS(table, "point", "size", "failed", "error");
        }
        untimed_count += !summary->launches;
        Strings errors = {};
        EACH (result, &summary->point->results)
            if ((*result)->error)
                strings_add(&errors, (*result)->error);
        strings_remove_duplicates(&errors);
        unsigned omitted_fields = KEY_VERSION | KEY_BYTES | (summary->key.threads == 1 ? KEY_THREADS : 0);
        table_add_text(table, "%s", point_key_format_name(page, &summary->key, KEY_ALL & ~omitted_fields));
        table_add_number(table, (double)summary->key.bytes, UNIT_BYTES);
        table_add_text(table, "%zu of %zu", summary->failures, summary->failures + summary->launches);
        table_set_severity(table, summary->launches ? TONE_WARNING : TONE_BAD);
        table_add_text(table, "%s", page_join_strings(page, &errors, "; "));
    }
    if (failed_count)
        strings_addf(&page->warnings,
                     "%zu point%s had failed launches, which no figure includes; %zu ha%s no time at all. "
                     "The table \"Failed points\" gives the errors.",
                     failed_count, failed_count == 1 ? "" : "s", untimed_count,
                     untimed_count == 1 ? "s" : "ve");
}

static void add_nonempty_text(Strings *list, const char *text) {
    if (*text)
        strings_add(list, text);
}

static Strings list_environment_values(const Run *run, EnvironmentProperty property) {
    return environment_list_values(run->launches.items, run->launches.count, property);
}

static const char *format_environment(Page *page, const Run *run, EnvironmentProperty property,
                                      const char *separator) {
    Strings values = list_environment_values(run, property);
    return page_join_strings(page, &values, separator);
}

static void add_property_row(Table *table, const char *name, const char *text) {
    if (*text) {
        table_add_text(table, "%s", name);
        table_add_text(table, "%s", text);
    }
}

static void add_run(const Run *run, Page *page, bool is_only_run) {
    const RunHeader *header = &run->header;
    Strings host_names = list_environment_values(run, ENVIRONMENT_HOSTS);
    size_t host_count = host_names.count;
    const char *hosts = page_join_strings(page, &host_names, ", ");
    const char *processors = format_environment(page, run, ENVIRONMENT_PROCESSORS, "; ");
    Table *table = page_add_table(page, page_format_text(page, "Run %s", run->path));
    table->detail = true;
    TABLE_COLUMNS(table, "fact", "value");
    add_property_row(table, "label", header->label);
    add_property_row(table, "started", header->started);
    add_property_row(table, "command", page_retain_memory(page, strings_join(&header->command, " ")));
    add_property_row(
        table, "launches",
        page_format_text(page, "%zu%s", run->launches.count, run->complete ? "" : ", incomplete"));
    add_property_row(table, "source", format_environment(page, run, ENVIRONMENT_SOURCE, ", "));
    add_property_row(table, "hosts", hosts);
    add_property_row(table, "processors", processors);
    add_property_row(table, "adapters", format_environment(page, run, ENVIRONMENT_ADAPTERS, "; "));
    add_property_row(table, "kernel", format_environment(page, run, ENVIRONMENT_KERNEL, ", "));
    add_property_row(table, "MPI", format_environment(page, run, ENVIRONMENT_MPI, "; "));
    add_property_row(table, "mpimeter", header->release);
    if (!is_only_run)
        return;
    Strings parts = {};
    add_nonempty_text(&parts, header->label);
    add_nonempty_text(&parts, page_format_text(page, "%.10s", header->started));
    add_nonempty_text(&parts,
                      host_count > MAX_HOSTS_NAMED ? page_format_text(page, "%zu hosts", host_count) : hosts);
    add_nonempty_text(&parts, processors);
    page->subtitle = page_join_strings(page, &parts, " · ");
}

static const char *get_first_host(const Result *result) {
    return result->launch->hosts.count ? result->launch->hosts.items[0].name : "";
}

static bool have_same_checksum(const Result *a, const Result *b) {
    return a->error || b->error || text_equals(a->measurement->checksum, b->measurement->checksum);
}

static void add_pooling_warning(const Analysis *analysis, Page *page) {
    bool pooled = false, differs = false;
    EACH (point, &analysis->points) {
        const Result *first = point->results.items[0];
        EACH (result, &point->results)
            if ((*result)->run != first->run) {
                pooled = true;
                differs = differs || !text_equals(get_first_host(first), get_first_host(*result)) ||
                          !have_same_checksum(first, *result);
            }
    }
    if (pooled)
        strings_addf(&page->warnings,
                     "Launches of the same point in several runs are pooled%s. Runs made with "
                     "different --label values stay apart.",
                     differs ? ", although their hosts or answers differ" : "");
}

static void add_wide_interval_warning(const Analysis *analysis, Page *page) {
    size_t wide_count = 0;
    EACH (summary, &analysis->summaries)
        wide_count += !summary->oversubscribed && summary->time.high > WIDE_INTERVAL * summary->time.low;
    if (wide_count)
        strings_addf(
            &page->warnings,
            "At %zu of %zu points the interval spans more than a factor of %d. Other work on the hosts "
            "can do that; use idle ones, or more --launches.",
            wide_count, analysis->summaries.count, WIDE_INTERVAL);
}

static void add_busy_host_warning(const Analysis *analysis, Page *page) {
    size_t busy_count = 0;
    EACH (summary, &analysis->summaries)
        busy_count += summary->busy;
    if (busy_count)
        strings_addf(&page->warnings,
                     "At %zu of %zu points other processes took the hosts' cores (busy-host), so no finding "
                     "or claim rests on them. Measure again on idle hosts.",
                     busy_count, analysis->summaries.count);
}

void report_add_runs(const Analysis *analysis, Page *page) {
    const Runs *runs = analysis->runs;
    add_failures(analysis, page);
    page->subtitle = page_format_text(page, "%zu runs", runs->count);
    page_add_heading(page, "Runs");
    EACH (run, runs) {
        add_run(run, page, runs->count == 1);
        if (!run->complete)
            strings_addf(&page->warnings,
                         "The run %s is incomplete: some of its launches failed or were never made. "
                         "`mpimeter run --resume` makes them.",
                         run->path);
        if (!run->launches.count)
            strings_addf(&page->warnings, "The run %s holds no results.", run->path);
        EACH (note, &run->notes)
            strings_add(&page->warnings,
                        runs->count == 1 ? *note : page_format_text(page, "%s: %s", run->path, *note));
    }
    add_pooling_warning(analysis, page);
    add_wide_interval_warning(analysis, page);
    add_busy_host_warning(analysis, page);
}
