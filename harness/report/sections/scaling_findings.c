#include "harness/report/sections/scaling_findings.h"

#include "harness/analysis/evidence.h"
#include "harness/analysis/models.h"

static constexpr double GOOD_EFFICIENCY = 0.9;
/* Scaling breaks where the exponent of get_scaling_exponent drops from the first to the second. */
static constexpr double MIN_EXPONENT_BEFORE_BREAK = 0.7;
static constexpr double MAX_EXPONENT_AT_BREAK = 0.4;

static Estimate get_efficiency(const Summary *summary) {
    return summary_is_weak(summary) ? summary->weak_efficiency : summary->efficiency;
}

/* The time of `more` over that of `fewer` under ideal scaling. */
static double get_ideal_time_ratio(const Summary *fewer, const Summary *more) {
    return summary_is_weak(more) ? 1 : summary_count_workers(fewer) / summary_count_workers(more);
}

/* 1 if the step from `fewer` to `more` scales ideally, and 0 if the added workers gain nothing. */
static double get_scaling_exponent(const Summary *fewer, const Summary *more) {
    return 1 - log(more->time.value / fewer->time.value / get_ideal_time_ratio(fewer, more)) /
                   log(summary_count_workers(more) / summary_count_workers(fewer));
}

static bool has_usable_metrics(const Summary *summary) {
    return summary->baseline && evidence_is_usable(summary) && evidence_is_usable(summary->baseline);
}

const char *scaling_describe_break(const Section *section, const PointSeries *series) {
    Page *page = section->page;
    Selection points = selection_filter_points(page, &series->points, has_usable_metrics);
    for (size_t index = 2; index < points.count; index++) {
        const Summary *fewer = points.items[index - 1], *more = points.items[index];
        Evidence evidence = evidence_test_large_slowdown(more, fewer, get_ideal_time_ratio(fewer, more));
        if (!evidence || get_scaling_exponent(fewer, more) > MAX_EXPONENT_AT_BREAK ||
            get_scaling_exponent(points.items[index - 2], fewer) < MIN_EXPONENT_BEFORE_BREAK)
            continue;
        return page_format_text(
            page,
            "%s: %sscaling breaks after %.0f %s, where the time is %s and the efficiency %s; on %.0f they "
            "are %s and %s%s.",
            series_format_title(section, series), evidence_get_qualifier(evidence),
            summary_count_workers(fewer), fewer->key.threads == 1 ? "ranks" : "workers",
            format_estimate(fewer->time, UNIT_SECONDS).text,
            format_estimate(get_efficiency(fewer), UNIT_PERCENT).text, summary_count_workers(more),
            format_estimate(more->time, UNIT_SECONDS).text,
            format_estimate(get_efficiency(more), UNIT_PERCENT).text,
            caveats_format_inline(page, fewer, more));
    }
    return nullptr;
}

static const char *describe_activity(const char *activity) {
    static const char *const words[][2] = {{"compute", "computation that does not scale"},
                                           {"waiting", "waiting for other ranks"},
                                           {"io", "reading and writing"}};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text_equals(words[i][0], activity))
            return words[i][1];
    return activity;
}

static const char *describe_losses(Page *page, const Summary *summary) {
    Estimate efficiency = get_efficiency(summary);
    Evidence evidence =
        evidence_test_slowdown(summary, summary->baseline, get_ideal_time_ratio(summary->baseline, summary));
    bool is_efficient = efficiency.low >= GOOD_EFFICIENCY;
    if (efficiency.value >= 1)
        return is_efficient ? "nothing limits it yet" : nullptr;
    if (!evidence)
        return estimate_has_interval(efficiency)
                   ? "its loss of efficiency is within the scatter of the launches"
                   : nullptr;
    Loss activity = scaling_find_max_loss(summary, "split."), phase = scaling_find_max_loss(summary, "time.");
    const char *limit =
        page_format_text(page, "%s%s", evidence_get_qualifier(evidence),
                         is_efficient ? "it loses little, and most to" : "it is limited most by");
    const char *where = phase.name ? page_format_text(page, "the phase “%s”", phase.name) : nullptr;
    if (activity.name)
        return page_format_text(page, "%s %s (%.0f%% of the lost time)%s%s", limit,
                                describe_activity(activity.name), 100 * activity.share,
                                where ? ", and the largest loss is in " : "", where ? where : "");
    return where ? page_format_text(page, "%s %s (%.0f%% of the lost time)", limit, where, 100 * phase.share)
                 : nullptr;
}

/* The trend between the first and the last point, unless a point between them contradicts it. */
static KarpFlattTrend get_overall_trend(const Selection *points) {
    Estimate first = points->items[0]->karp_flatt, last = points->items[points->count - 1]->karp_flatt;
    KarpFlattTrend overall = points->count > 1 ? karp_flatt_classify_trend(first, last) : TREND_UNKNOWN;
    for (size_t index = 1; index < points->count; index++) {
        KarpFlattTrend step =
            karp_flatt_classify_trend(points->items[index - 1]->karp_flatt, points->items[index]->karp_flatt);
        if (step != overall && (overall == TREND_STEADY || step == TREND_RISING || step == TREND_FALLING))
            return TREND_UNKNOWN;
    }
    return overall;
}

static const char *describe_trend(Page *page, const Selection *points) {
    Estimate last = points->items[points->count - 1]->karp_flatt;
    if (!(last.low > 0))
        return nullptr;
    Formatted from = format_number(points->items[0]->karp_flatt.value), to = format_number(last.value);
    switch (get_overall_trend(points)) {
    case TREND_RISING:
        return page_format_text(
            page, "Karp-Flatt rises from %s to %s, which points to overhead that grows with the workers",
            from.text, to.text);
    case TREND_FALLING:
        return page_format_text(
            page,
            "Karp-Flatt falls from %s to %s, which points to overhead that shrinks as workers are added",
            from.text, to.text);
    case TREND_STEADY:
        return page_format_text(page, "Karp-Flatt is steady (%s to %s), as with a fixed serial part",
                                from.text, to.text);
    default:
        return page_format_text(page, "its Karp-Flatt serial fraction is %s",
                                format_estimate(last, UNIT_NONE).text);
    }
}

/* The best speed-up, if it beats both the baseline and the last point. */
static const char *describe_best_speedup(Page *page, const Selection *points) {
    const Summary *last = points->items[points->count - 1], *best = last;
    EACH (summary, points)
        if ((*summary)->speedup.value > best->speedup.value)
            best = *summary;
    Evidence over_last = evidence_test_slowdown(last, best, 1),
             over_baseline = evidence_test_slowdown(best->baseline, best, 1);
    if (best == last || !over_last || !over_baseline)
        return nullptr;
    return page_format_text(page, "%sit is faster on %.0f workers, where the speed-up is %s",
                            evidence_get_qualifier(over_last < over_baseline ? over_last : over_baseline),
                            summary_count_workers(best), format_estimate(best->speedup, UNIT_RATIO).text);
}

static bool is_beyond_baseline(const Summary *summary) {
    return has_usable_metrics(summary) &&
           summary_count_workers(summary) > summary_count_workers(summary->baseline);
}

static void add_sentence(Page *page, Strings *sentences, const char *text) {
    if (text)
        strings_add(sentences, page_capitalize_text(page, text));
}

const char *scaling_describe_series(const Section *section, const PointSeries *series) {
    Page *page = section->page;
    Selection points = selection_filter_points(page, &series->points, is_beyond_baseline);
    if (!points.count)
        return nullptr;
    const Summary *last = points.items[points.count - 1];
    bool weak = summary_is_weak(last);
    Strings sentences = {};
    strings_addf(
        &sentences, "%s: on %.0f workers the %s is %s and the %s %s%s, against %s",
        series_format_title(section, series), summary_count_workers(last),
        weak ? "scaled speed-up" : "speed-up",
        format_estimate(weak ? last->scaled_speedup : last->speedup, UNIT_RATIO).text,
        weak ? "weak efficiency" : "efficiency", format_estimate(get_efficiency(last), UNIT_PERCENT).text,
        caveats_format_inline(page, last, last->baseline), summary_format_baseline(page, last->baseline));
    Evidence faster = evidence_test_slowdown(last->baseline, last, 1),
             slower = evidence_test_slowdown(last, last->baseline, 1);
    if (!weak && slower)
        add_sentence(
            page, &sentences,
            page_format_text(page, "%sit is slower than its baseline", evidence_get_qualifier(slower)));
    else if (!weak && !faster)
        strings_add(&sentences, "The launches do not show whether it is faster than its baseline at all");
    add_sentence(page, &sentences, describe_best_speedup(page, &points));
    add_sentence(page, &sentences, describe_losses(page, last));
    /* One step of a break is no trend. */
    if (faster && !scaling_describe_break(section, series))
        add_sentence(page, &sentences, describe_trend(page, &points));
    return page_format_text(page, "%s.", page_join_strings(page, &sentences, ". "));
}
