#include "harness/report/sections/ratios.h"

#include "harness/analysis/evidence.h"

enum { MAX_FOR_ALL_PAIRS = 4, SAMPLE_SIZE_COUNT = 3 };
/* A later series becomes the reference only if it is faster by more than noise. */
static const double CLEARLY_FASTER = 0.9;

typedef VECTOR(const PointSeries *) Peers;

/* The fields of a key in which peers may differ, and those in which any of the section's points do. */
typedef struct {
    unsigned fields, varying;
} Contrast;

static const Summary *get_first_point(const PointSeries *series) {
    return series->points.items[0];
}

static Curve create_ratio_curve(Page *page, const PointSeries *dividend, const PointSeries *divisor) {
    Curve curve = {.unit = UNIT_RATIO};
    size_t next = 0;
    EACH (summary, &dividend->points) {
        while (next + 1 < divisor->points.count &&
               series_get_x(divisor, divisor->points.items[next]) < series_get_x(dividend, *summary))
            next++;
        const Summary *other = divisor->points.items[next];
        if (!(point_key_find_differences(&other->key, &(*summary)->key) & (KEY_BYTES | KEY_WORKERS)))
            PUSH(&curve.values,
                 (CurveValue){series_get_x(dividend, *summary),
                              estimate_divide((*summary)->time, other->time), *summary, other});
    }
    page_retain_memory(page, curve.values.items);
    return curve;
}

/* The geometric mean, or NAN if the series share no point. */
static double compute_mean_ratio(Page *page, const PointSeries *dividend, const PointSeries *divisor) {
    Curve curve = create_ratio_curve(page, dividend, divisor);
    double sum = 0;
    EACH (value, &curve.values)
        sum += log(value->y.value);
    return curve.values.count ? exp(sum / (double)curve.values.count) : NAN;
}

static const PointSeries *choose_reference(const Section *section, const Peers *peers, unsigned fields) {
    const PointSeries *reference = peers->items[0];
    EACH (peer, peers) {
        if (fields & KEY_VARIANT &&
            text_equals(get_first_point(*peer)->key.variant, section->analysis->options.baseline))
            return *peer;
        if (compute_mean_ratio(section->page, *peer, reference) < CLEARLY_FASTER)
            reference = *peer;
    }
    return reference;
}

/* Simulated series are compared only with each other, unless there are just two `candidates`: a prediction
 * and its measurement. */
static bool are_sources_comparable(const Peers *candidates, const PointSeries *a, const PointSeries *b) {
    return candidates->count == 2 || text_equals(get_first_point(a)->key.source, "simulated") ==
                                         text_equals(get_first_point(b)->key.source, "simulated");
}

/* The series that differ from this one only in `fields`; none if an earlier series is among them. */
static Peers find_peers(Page *page, const Peers *candidates, const PointSeries *series, unsigned fields) {
    Peers peers = {};
    for (size_t i = 0; i < candidates->count && (!peers.count || peers.items[0] == series); i++)
        if (are_sources_comparable(candidates, series, candidates->items[i]) &&
            !(point_key_find_differences(&get_first_point(series)->key,
                                         &get_first_point(candidates->items[i])->key) &
              ~(fields | series->axis_fields | candidates->items[i]->axis_fields)))
            PUSH(&peers, candidates->items[i]);
    page_retain_memory(page, peers.items);
    return peers.count > 1 && peers.items[0] == series ? peers : (Peers){};
}

/* For each series, those that could be its peers, so that not every pair of series is looked at. */
static const Peers **group_peer_candidates(const Section *section, unsigned fields) {
    size_t count = section->series.count;
    Peers *groups = page_retain_memory(section->page, memory_allocate(count, sizeof *groups));
    const Peers **candidates =
        page_retain_memory(section->page, memory_allocate(count, sizeof(const Peers *)));
    KeyIndex numbers = {};
    EACH (series, &section->series)
        fields |= series->axis_fields;
    EACH (series, &section->series) {
        Peers *group =
            &groups[key_index_intern(&numbers, point_key_mask(&get_first_point(series)->key, ~fields))];
        PUSH(group, series);
        candidates[series - section->series.items] = group;
    }
    for (size_t i = 0; i < numbers.count; i++)
        page_retain_memory(section->page, groups[i].items);
    key_index_free(&numbers);
    return candidates;
}

static const char *format_peer_name(const Section *section, const Summary *summary, Contrast contrast) {
    unsigned varying = contrast.varying & contrast.fields;
    if (varying & KEY_SOURCE)
        varying |= KEY_FABRIC;
    PointKey key = summary->key;
    const char *name = selection_format_name(section->page, summary, varying);
    return *name ? name : point_key_format_name(section->page, &key, contrast.fields);
}

static void add_ratio(const Section *section, Curves *curves, const PointSeries *dividend,
                      const PointSeries *divisor, Contrast contrast) {
    Page *page = section->page;
    Curve curve = create_ratio_curve(page, dividend, divisor);
    const char *context = selection_format_name(
        page, get_first_point(dividend), contrast.varying & ~(contrast.fields | dividend->axis_fields));
    curve.name = page_format_text(
        page, "%s ÷ %s%s%s", format_peer_name(section, get_first_point(dividend), contrast),
        format_peer_name(section, get_first_point(divisor), contrast), *context ? ", " : "", context);
    if (curve.values.count)
        PUSH(curves, curve);
}

static void add_other_pairs(const Section *section, Curves *curves, const Peers *peers,
                            const PointSeries *reference, Contrast contrast) {
    EACH (a, peers)
        for (const PointSeries **b = a + 1; b < peers->items + peers->count; b++)
            if (*a != reference && *b != reference) {
                bool slower = compute_mean_ratio(section->page, *a, *b) > 1;
                add_ratio(section, curves, slower ? *a : *b, slower ? *b : *a, contrast);
            }
}

static Curves find_ratios(const Section *section, unsigned fields, bool all_pairs) {
    Curves curves = {};
    Contrast contrast = {fields, selection_get_varying_fields(&section->points)};
    const Peers **candidates = group_peer_candidates(section, fields);
    EACH (series, &section->series) {
        Peers peers = find_peers(section->page, candidates[series - section->series.items], series, fields);
        if (!peers.count)
            continue;
        const PointSeries *reference = choose_reference(section, &peers, fields);
        EACH (peer, &peers)
            if (*peer != reference)
                add_ratio(section, &curves, *peer, reference, contrast);
        if (all_pairs && peers.count <= MAX_FOR_ALL_PAIRS)
            add_other_pairs(section, &curves, &peers, reference, contrast);
    }
    page_retain_memory(section->page, curves.items);
    return curves;
}

static const char *format_ratio_title(const Section *section, unsigned fields) {
    unsigned varying = selection_get_varying_fields(&section->points) & fields;
    const char *subject = varying & KEY_VARIANT   ? "variant"
                          : varying & KEY_VERSION ? "version"
                          : varying & KEY_FABRIC  ? "fabric"
                                                  : "run";
    return page_format_text(section->page, "%s: %s against %s", section->title, subject, subject);
}

void ratios_add_figures(const Section *section, unsigned fields) {
    Curves curves = find_ratios(section, fields, false),
           equal = curves_create_horizontal_guide(section, "equal", 1, &curves);
    const char *label = page_format_text(section->page, "Ratio of %s", section->points.items[0]->time_name);
    curves_add_figures(section, format_ratio_title(section, fields), (Axis){label, UNIT_RATIO, true}, &curves,
                       &equal);
}

static Evidence test_difference(const Summary *summary, const Summary *other) {
    Evidence evidence = evidence_test_slowdown(summary, other, 1);
    return evidence ? evidence : evidence_test_slowdown(other, summary, 1);
}

/* `other_name` is that of the divisor, or nullptr once the sentence has named it. */
static const char *describe_ratio(const Section *section, const CurveValue *value, const char *other_name) {
    Page *page = section->page;
    const char *where = page_format_text(page, " at %s", format_quantity(value->x, section->x.unit).text);
    if (section->x.unit != UNIT_BYTES)
        where = page_format_text(page, " on %.0f worker%s", value->x, value->x > 1 ? "s" : "");
    where = value->x > 0 ? where : "";
    FormattedEstimate ratio = format_estimate(value->y, UNIT_RATIO);
    Evidence evidence = test_difference(value->summary, value->divisor);
    const char *other =
        other_name ? page_format_text(page, " %s %s", evidence ? "as" : "from", other_name) : "";
    if (!evidence)
        return page_format_text(page, "shows no clear difference%s%s, at a ratio of %s", other, where,
                                ratio.text);
    return page_format_text(page, "%s %s as long%s%s", evidence == EVIDENCE_OBSERVED ? "took" : "takes",
                            ratio.text, other, where);
}

/* Describes the smallest and the largest size, or the largest worker count. */
static const char *format_ratio_clause(const Section *section, const Curve *curve, Contrast contrast) {
    Page *page = section->page;
    const CurveValue *first = curve->values.items, *last = curve_get_last_value(curve);
    first = section->x.unit != UNIT_BYTES ? last : first + (first < last && first->x == 0);
    return page_format_text(
        page, "%s %s%s%s%s", format_peer_name(section, last->summary, contrast),
        describe_ratio(section, first, format_peer_name(section, last->divisor, contrast)),
        first < last ? ", and " : "", first < last ? describe_ratio(section, last, nullptr) : "",
        caveats_format_inline(page, last->summary, last->divisor));
}

/* Keeps the values that a finding may quote, and the curves that have any. */
static void drop_unusable_values(Curves *curves) {
    size_t kept_curves = 0;
    EACH (curve, curves) {
        size_t kept = 0;
        EACH (value, &curve->values)
            if (evidence_is_usable(value->summary) && evidence_is_usable(value->divisor))
                curve->values.items[kept++] = *value;
        curve->values.count = kept;
        if (kept)
            curves->items[kept_curves++] = *curve;
    }
    curves->count = kept_curves;
}

/* One sentence, about the first group of peers that has the largest x. */
static void add_sentence(const Section *section, unsigned fields, Strings *findings) {
    Curves curves = find_ratios(section, fields, false);
    drop_unusable_values(&curves);
    if (!curves.count)
        return;
    Contrast contrast = {fields, selection_get_varying_fields(&section->points)};
    Strings clauses = {};
    Selection described_points = {};
    const CurveValue *chosen = curve_get_last_value(curves.items);
    EACH (curve, &curves)
        if (curve_get_last_value(curve)->x > chosen->x)
            chosen = curve_get_last_value(curve);
    unsigned axis_fields = section->x.unit == UNIT_BYTES ? KEY_BYTES : KEY_BYTES | KEY_RANKS;
    EACH (curve, &curves)
        if (!(point_key_find_differences(&chosen->divisor->key, &curve_get_last_value(curve)->divisor->key) &
              ~axis_fields)) {
            strings_add(&clauses, format_ratio_clause(section, curve, contrast));
            selection_add_value_points(&described_points, curve_get_last_value(curve));
        }
    unsigned title_fields = KEY_ALL & ~KEY_WORKERS;
    if (section->x.unit == UNIT_BYTES)
        title_fields = summary_get_title_fields(chosen->summary);
    strings_addf(findings, "%s: %s.", selection_format_title(section->page, &described_points, title_fields),
                 page_join_strings(section->page, &clauses, "; "));
    free(described_points.items);
}

/* A few sizes of the first ratio, evenly spread, without the empty message. */
static Doubles choose_sample_sizes(const Curve *curve) {
    size_t first = curve->values.count > 1 && curve->values.items[0].x == 0,
           span = curve->values.count - 1 - first;
    size_t steps = span < SAMPLE_SIZE_COUNT - 1 ? span : SAMPLE_SIZE_COUNT - 1;
    Doubles sizes = {};
    for (size_t step = 0; step <= steps; step++)
        PUSH(&sizes, curve->values.items[first + (step ? (step * span + steps / 2) / steps : 0)].x);
    return sizes;
}

static void add_sample_cell(Table *table, const Curve *curve, double size) {
    EACH (value, &curve->values)
        if (value->x == size) {
            table_add_curve_value(table, value, curve->unit);
            return;
        }
    table_add_blank(table);
}

static void tabulate_sample_sizes(const Section *section, const char *title, const Curves *curves) {
    Doubles sizes = choose_sample_sizes(curves->items);
    Table *table = page_add_table(section->page, title);
    TABLE_COLUMNS(table, "ratio");
    EACH (size, &sizes)
        TABLE_COLUMNS(table, format_quantity(*size, UNIT_BYTES).text);
    Selection shown = curves_list_points(section->page, curves);
    caveats_add_to_table(table, section->analysis, &shown);
    EACH (curve, curves) {
        table_add_text(table, "%s", curve->name);
        EACH (size, &sizes)
            add_sample_cell(table, curve, *size);
    }
    free(sizes.items);
}

void ratios_add_tables(const Section *section, unsigned fields, Strings *findings) {
    Page *page = section->page;
    Curves curves = find_ratios(section, fields, fields & KEY_FABRIC);
    if (!curves.count)
        return;
    const char *title = page_format_text(page, "%s, as ratios of %s", format_ratio_title(section, fields),
                                         section->points.items[0]->time_name);
    bool sizes = section->x.unit == UNIT_BYTES;
    if (sizes)
        tabulate_sample_sizes(section, title, &curves);
    if (!sizes || selection_get_varying_fields(&section->points) & KEY_BYTES)
        curves_add_tables(section, sizes ? page_format_text(page, "%s, at every size", title) : title,
                          &curves, true);
    add_sentence(section, fields, findings);
}
