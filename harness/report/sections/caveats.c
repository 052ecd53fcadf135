#include "harness/report/sections/caveats.h"

#include "harness/util/scope.h"

#include <string.h>

static const char *explain_flag(Flag flag) {
    switch (flag) {
    case FLAG_OVERSUBSCRIBED:
        return "a host ran more workers than it has cores, so scaling metrics and fits leave it out";
    case FLAG_SHARED_CORES:
        return "ranks had to share cores, so scaling metrics and fits leave it out";
    case FLAG_BUSY_HOST:
        return "other processes used the ranks' cores, so the time is probably too long";
    case FLAG_LAUNCH_INCLUDED:
        return "the time includes launching the program";
    case FLAG_ONE_HOST:
        return "the ranks were on one host, so no network was crossed";
    case FLAG_FAR_FROM_ADAPTER:
        return "a rank ran on another NUMA node than its network adapter";
    case FLAG_STAGED_COUNTERS:
        return "MPIMETER_SYSFS replaced the real adapters, so nothing is proved";
    case FLAG_ABOVE_LINK_RATE:
        return "the bandwidth is above the link's rate, so peaks and fits leave it out";
    }
    unreachable();
}

static const char *const VERIFICATION_EXPLANATIONS[] = {
    [VERIFICATION_CONTRADICTED] = "the counters show another fabric",
    [VERIFICATION_UNVERIFIED] = "no counter confirms the fabric",
    [VERIFICATION_VERIFIED] = "the counters confirm the fabric",
};

static void add_detected_transports(Strings *caveats, const Summary *summary) {
    if (!text_equals(summary->key.fabric, "auto"))
        return;
    EACH (result, &summary->point->results) {
        const char *transport = (*result)->launch->traffic.detected_transport;
        if (*transport) {
            AUTO_FREE char *caveat = text_format("By the counters, auto went over %s.", transport);
            strings_add_unique(caveats, caveat);
        }
    }
}

static bool is_network_filesystem(const char *type) {
    static const char *const types[] = {
        "nfs",    "nfs4", "cifs",           "smb3",      "lustre",         "gpfs",
        "beegfs", "ceph", "panfs",          "wekafs",    "pvfs2",          "dvs",
        "afs",    "9p",   "fuse.ceph-fuse", "fuse.daos", "fuse.glusterfs", "fuse.sshfs"};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (text_equals(types[i], type))
            return true;
    return false;
}

static Strings list_caveats(const Summary *summary) {
    Strings caveats = {};
    if (summary->launches < MIN_LAUNCHES_FOR_INTERVAL)
        strings_addf(&caveats, "There is no interval below %d launches.", MIN_LAUNCHES_FOR_INTERVAL);
    if (summary->failures)
        strings_add(&caveats, "Some launches failed, and are left out.");
    if (summary->verification)
        strings_addf(&caveats, "Wire %s: %s.", verification_names[summary->verification],
                     VERIFICATION_EXPLANATIONS[summary->verification]);
    add_detected_transports(&caveats, summary);
    EACH (type, &summary->filesystems)
        if (is_network_filesystem(*type))
            strings_addf(&caveats, "The time includes writing the output to a network file system (%s).",
                         *type);
    for (int bit = 0; flag_names[bit]; bit++)
        if (summary->flags >> bit & 1)
            strings_addf(&caveats, "Flagged %s: %s.", flag_names[bit], explain_flag((Flag)(1 << bit)));
    return caveats;
}

static void add_statistic_note(Strings *notes, Statistic statistic, const Selection *shown, bool intervals) {
    size_t min_count = SIZE_MAX, max_count = 0;
    EACH (summary, shown) {
        min_count = (*summary)->launches < min_count ? (*summary)->launches : min_count;
        max_count = (*summary)->launches > max_count ? (*summary)->launches : max_count;
    }
    char *count = min_count < max_count ? text_format("%zu to %zu", min_count, max_count)
                                        : text_format("%zu", max_count);
    const char *interval = intervals && max_count >= MIN_LAUNCHES_FOR_INTERVAL ? ", with 95% intervals" : "";
    strings_addf(notes, "%s of %s launch%s%s.", (const char *[]){"Median", "Mean", "Minimum"}[statistic],
                 count, max_count == 1 ? "" : "es",
                 statistic == STATISTIC_MIN ? ", which has no interval" : interval);
    free(count);
}

/* With `includes_partial`, it also adds the caveats that only some of the points have. */
static void add_caveats(Strings *notes, const Selection *shown, bool includes_partial) {
    AUTO(string_map_free) StringMap distinct = {};
    AUTO_FREE Sizes point_counts = {};
    EACH (summary, shown) {
        AUTO(strings_free) Strings caveats = list_caveats(*summary);
        EACH (caveat, &caveats) {
            size_t index = string_map_intern(&distinct, *caveat);
            if (index >= point_counts.count)
                PUSH(&point_counts, 0);
            point_counts.items[index]++;
        }
    }
    for (size_t index = 0; index < point_counts.count; index++) {
        const char *caveat = distinct.keys.items[index];
        if (point_counts.items[index] == shown->count)
            strings_add(notes, caveat);
        else if (includes_partial)
            strings_addf(notes, "%.*s (some points).", (int)strlen(caveat) - 1, caveat);
    }
}

void caveats_add_to_table(Table *table, const Analysis *analysis, const Selection *shown) {
    Strings notes = {};
    add_statistic_note(&notes, analysis->options.statistic, shown, !table->hide_intervals);
    add_caveats(&notes, shown, false);
    EACH (note, &notes)
        table_add_note(table, "%s", *note);
    strings_free(&notes);
}

void caveats_add_to_figure(Figure *figure, const Analysis *analysis, const Selection *shown) {
    bool intervals =
        figure->kind == FIGURE_LINES || (figure->kind == FIGURE_BARS && figure->series.count == 1);
    add_statistic_note(&figure->notes, analysis->options.statistic, shown, intervals);
    add_caveats(&figure->notes, shown, true);
}

void caveats_add_to_cell(Table *table, const Summary *summary) {
    Strings caveats = list_caveats(summary);
    EACH (caveat, &caveats)
        if (string_map_find(&table->notes, *caveat) < 0)
            table_add_footnote(table, *caveat);
    strings_free(&caveats);
    if (summary->oversubscribed || summary->busy || summary->failures || summary->above_link_rate)
        table_set_severity(table, TONE_WARNING);
}

static void add_flag_words(Strings *words, const Summary *summary) {
    AUTO(strings_free) Strings flags = flags_list_names(summary->flags);
    EACH (flag, &flags) {
        for (char *dash = *flag; (dash = strchr(dash, '-'));)
            *dash = ' ';
        strings_add_unique(words, *flag);
    }
}

const char *caveats_format_inline(Page *page, const Summary *summary, const Summary *other) {
    Strings words = {};
    other = other ? other : summary;
    add_flag_words(&words, summary);
    add_flag_words(&words, other);
    if (summary->statistic != STATISTIC_MEDIAN)
        strings_add(&words, summary->statistic == STATISTIC_MEAN ? "from mean times" : "from minimum times");
    if (summary->failures || other->failures)
        strings_add(&words, "some launches failed");
    if (!summary_is_kernel(summary) &&
        (summary->verification == VERIFICATION_UNVERIFIED || other->verification == VERIFICATION_UNVERIFIED))
        strings_add(&words, "wire unverified");
    size_t launches = other->launches < summary->launches ? other->launches : summary->launches;
    if (launches < MIN_LAUNCHES_FOR_INTERVAL)
        strings_addf(&words, "%zu launch%s, no interval", launches, launches == 1 ? "" : "es");
    return words.count ? page_format_text(page, " (%s)", page_join_strings(page, &words, ", ")) : "";
}

const char *caveats_append_flags(Page *page, const char *name, const Selection *points) {
    Strings words = {};
    EACH (summary, points)
        add_flag_words(&words, *summary);
    return words.count ? page_format_text(page, "%s%s[%s]", name, *name ? " " : "",
                                          page_join_strings(page, &words, ", "))
                       : name;
}
