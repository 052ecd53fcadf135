/* Points between pairs of hosts: a verdict with its evidence, and a heat map at each size. */
#include "harness/analysis/links.h"
#include "harness/analysis/evidence.h"
#include "harness/report/sections/caveats.h"
#include "harness/report/sections/sections.h"
#include "harness/util/scope.h"

#include <string.h>

/* The table of suspects has the rest. */
enum { MAX_FINDINGS = 4 };

/* The pairs of one size. */
typedef struct {
    const PointKey *key;
    const char *title;
    const Selection *points;
    Strings names;
    const Summary **pairs; /* as `times`, with nullptr where that has NAN */
    double *times;         /* as in harness/util/pairs.h */
    LinkVerdict verdict;
} Matrix;

static const char *get_endpoint_name(const Summary *summary, size_t side) {
    const Strings *endpoints = summary_get_endpoints(summary);
    return side < endpoints->count ? endpoints->items[side] : "";
}

/* node2 comes before node10. */
static int compare_host_names(const void *a, const void *b) {
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static size_t find_endpoint_index(const Matrix *matrix, const char *name) {
    char **found = bsearch(&name, matrix->names.items, matrix->names.count, sizeof name, compare_host_names);
    return (size_t)(found - matrix->names.items);
}

static Matrix create_matrix(Page *page, const Selection *pairs) {
    Matrix matrix = {.key = &pairs->items[0]->key,
                     .title = selection_format_title(page, pairs, KEY_ALL & ~(KEY_INPUT | KEY_CODE)),
                     .points = pairs};
    AUTO(string_map_free) StringMap names = {};
    EACH (pair, pairs)
        for (size_t side = 0; side < 2; side++)
            string_map_add(&names, get_endpoint_name(*pair, side));
    matrix.names = STEAL(names.keys);
    size_t endpoint_count = matrix.names.count;
    qsort(matrix.names.items, endpoint_count, sizeof(char *), compare_host_names);
    matrix.pairs = page_retain_memory(page, memory_allocate(endpoint_count * endpoint_count, sizeof(void *)));
    matrix.times =
        page_retain_memory(page, memory_allocate(endpoint_count * endpoint_count, sizeof *matrix.times));
    EACH (pair, pairs) {
        size_t a = find_endpoint_index(&matrix, get_endpoint_name(*pair, 0)),
               b = find_endpoint_index(&matrix, get_endpoint_name(*pair, 1));
        matrix.pairs[a * endpoint_count + b] = matrix.pairs[b * endpoint_count + a] = *pair;
    }
    for (size_t i = 0; i < endpoint_count * endpoint_count; i++)
        matrix.times[i] = matrix.pairs[i] ? matrix.pairs[i]->time.value : NAN;
    matrix.verdict = links_evaluate(matrix.times, endpoint_count, matrix.key->bytes);
    page_retain_memory(page, matrix.verdict.outliers.items);
    return matrix;
}

/* Large messages are shown by their bandwidth, and small ones by their latency. */
static Unit get_display_unit(const Matrix *matrix) {
    return matrix->key->bytes >= LINKS_BANDWIDTH_BYTES ? UNIT_RATE : UNIT_SECONDS;
}

static double convert_to_display_unit(const Matrix *matrix, double seconds) {
    return get_display_unit(matrix) == UNIT_RATE ? (double)matrix->key->bytes / seconds : seconds;
}

static Formatted format_in_display_unit(const Matrix *matrix, double seconds) {
    return format_quantity(convert_to_display_unit(matrix, seconds), get_display_unit(matrix));
}

static void add_heat_map(const Analysis *analysis, Page *page, const Matrix *matrix) {
    bool rate = get_display_unit(matrix) == UNIT_RATE;
    Figure *figure =
        page_add_figure(page, FIGURE_HEAT, matrix->title, (Axis){.label = ""},
                        (Axis){.label = rate ? "bandwidth" : "latency", .unit = get_display_unit(matrix)});
    size_t endpoint_count = matrix->names.count;
    for (size_t i = 0; i < endpoint_count * endpoint_count; i++) {
        const Summary *pair = matrix->pairs[i];
        figure_add_cell(figure, matrix->names.items[i / endpoint_count],
                        matrix->names.items[i % endpoint_count],
                        !pair  ? NO_ESTIMATE
                        : rate ? pair->bandwidth
                               : pair->time);
    }
    strings_add(&figure->notes, "A slow host shows as a row and a column, and a slow path as two cells.");
    caveats_add_to_figure(figure, analysis, matrix->points);
}

static void add_overview_row(Table *table, const Matrix *matrix) {
    double best = NAN, worst = NAN;
    for (size_t i = 0; i < matrix->names.count * matrix->names.count; i++) {
        best = fmin(best, matrix->times[i]);
        worst = fmax(worst, matrix->times[i]);
    }
    table_add_number(table, (double)matrix->key->bytes, UNIT_BYTES);
    table_add_number(table, (double)matrix->points->count, UNIT_COUNT);
    table_add_number(table, convert_to_display_unit(matrix, best), get_display_unit(matrix));
    table_add_number(table, convert_to_display_unit(matrix, matrix->verdict.typical),
                     get_display_unit(matrix));
    table_add_number(table, convert_to_display_unit(matrix, worst), get_display_unit(matrix));
    table_add_number(
        table,
        convert_to_display_unit(matrix, matrix->verdict.typical * links_get_slow_ratio(matrix->key->bytes)),
        get_display_unit(matrix));
}

/* A host's links replicate each other, so most of them must be slower than typical in every launch, or over
 * their whole interval. A path has only its own launches. */
static Evidence test_outlier(const Matrix *matrix, const LinkOutlier *outlier) {
    const Summary **row = matrix->pairs + outlier->end * matrix->names.count;
    if (outlier->end != outlier->other)
        return evidence_test_time_above(row[outlier->other], matrix->verdict.typical);
    size_t slow_count = 0;
    bool has_intervals = true;
    for (const Summary **pair = row; pair < row + matrix->names.count; pair++)
        if (*pair && evidence_get_time_range(*pair).low > matrix->verdict.typical) {
            slow_count++;
            has_intervals &= estimate_has_interval((*pair)->time);
        }
    return 2 * slow_count <= outlier->links ? EVIDENCE_NONE
           : has_intervals                  ? EVIDENCE_INTERVAL
                                            : EVIDENCE_OBSERVED;
}

static bool has_busy_pair(const Selection *pairs) {
    EACH (pair, pairs)
        if ((*pair)->busy)
            return true;
    return false;
}

/* `named` holds the outliers so far, so that each becomes one finding, whatever the number of sizes. */
static void add_outlier(Page *page, Table *table, const Matrix *matrix, const LinkOutlier *outlier,
                        Strings *reported_names) {
    const char *end = matrix->names.items[outlier->end], *other = matrix->names.items[outlier->other];
    bool host = outlier->end == outlier->other;
    const char *name = host ? end : page_format_text(page, "%s <-> %s", end, other);
    Evidence evidence = test_outlier(matrix, outlier);
    table_add_text(table, "%s", !evidence ? "inconclusive" : host ? "slow host" : "slow path");
    table_set_severity(table, evidence ? TONE_BAD : TONE_WARNING);
    table_add_text(table, "%s", name);
    table_add_number(table, (double)matrix->key->bytes, UNIT_BYTES);
    table_add_text(table, "%zu of %zu", outlier->slow, outlier->links);
    table_add_number(table, convert_to_display_unit(matrix, outlier->seconds), get_display_unit(matrix));
    table_add_number(table, outlier->seconds / matrix->verdict.typical, UNIT_RATIO);
    if (!evidence || strings_contain(reported_names, name) || strings_contain(reported_names, end) ||
        strings_contain(reported_names, other) || reported_names->count >= MAX_FINDINGS)
        return;
    strings_add(reported_names, name);
    const char *subject =
        host ? page_format_text(page, "host %s is slow on %zu of its %zu links", end, outlier->slow,
                                outlier->links)
             : page_format_text(page, "the path between %s and %s is slow, but neither host is", end, other);
    strings_addf(&page->findings, "%s: %s%s, at %s against a typical %s%s.", matrix->title,
                 evidence_get_qualifier(evidence), subject,
                 format_in_display_unit(matrix, outlier->seconds).text,
                 format_in_display_unit(matrix, matrix->verdict.typical).text,
                 caveats_format_inline(page, matrix->points->items[0], nullptr));
}

static void add_network(const Analysis *analysis, Page *page, const Selection *network) {
    const char *title = selection_format_title(page, network, KEY_ALL & ~(KEY_INPUT | KEY_BYTES | KEY_CODE));
    page_add_heading(page, "%s", title);
    Table *overview = page_add_table(page, page_format_text(page, "%s: all pairs", title));
    overview->hide_intervals = true;
    TABLE_COLUMNS(overview, "size", "pairs", "best", "typical", "worst", "slow past");
    caveats_add_to_table(overview, analysis, network);
    Table *suspects = page_add_table(page, page_format_text(page, "%s: suspects", title));
    TABLE_COLUMNS(suspects, "verdict", "where", "size", "slow links", "measured", "time against typical");
    Groups sizes = selection_group_points(page, network, KEY_BYTES);
    AUTO(strings_free) Strings reported_names = {};
    size_t endpoint_count = 0;
    bool is_busy = has_busy_pair(network);
    for (size_t i = sizes.count; i-- > 0;) {
        Matrix matrix = create_matrix(page, &sizes.items[i]);
        endpoint_count = matrix.names.count > endpoint_count ? matrix.names.count : endpoint_count;
        add_overview_row(overview, &matrix);
        EACH (outlier, &matrix.verdict.outliers)
            if (!is_busy)
                add_outlier(page, suspects, &matrix, outlier, &reported_names);
        if (matrix.names.count >= MIN_ENDPOINTS)
            add_heat_map(analysis, page, &matrix);
        strings_free(&matrix.names);
    }
    if (endpoint_count < MIN_ENDPOINTS)
        table_add_note(overview, "No verdict: it takes %d hosts to tell a slow pair from the others.",
                       MIN_ENDPOINTS);
    else if (is_busy)
        table_add_note(overview, "No verdict: other load on a host cannot be told from a slow link.");
    else if (!reported_names.count && table_count_rows(suspects))
        strings_addf(&page->findings,
                     "%s: inconclusive, since the slow pairs are within the scatter of the launches%s.",
                     title, caveats_format_inline(page, network->items[0], nullptr));
    else if (!reported_names.count)
        strings_addf(&page->findings, "%s: no host or path stands out among the %zu pairs%s.", title,
                     sizes.items[0].count, caveats_format_inline(page, network->items[0], nullptr));
}

void report_add_links(const Analysis *analysis, Page *page) {
    AUTO_FREE Selection pairs = {};
    EACH (summary, &analysis->summaries)
        if (summary->launches && summary_get_endpoints(summary))
            PUSH(&pairs, summary);
    Groups networks = selection_group_points(page, &pairs, KEY_ALL & ~(KEY_INPUT | KEY_BYTES));
    EACH (network, &networks)
        add_network(analysis, page, network);
}
