#include "apps/dataframe/io/totals.h"

#include "harness/csv/totals.h"
#include "harness/util/scope.h"
#include "harness/util/string_map.h"

#include <math.h>

void summary_merge(ColumnSummary *summary, ColumnSummary other) {
    if (!summary->count)
        *summary = other;
    else if (other.count)
        *summary = (ColumnSummary){summary->sum + other.sum, summary->count + other.count,
                                   fmin(summary->min, other.min), fmax(summary->max, other.max)};
}

void summary_add_value(ColumnSummary *summary, double value) {
    if (isfinite(value))
        summary_merge(summary, (ColumnSummary){value, 1, value, value});
}

static void add_row(ColumnSummary *summaries, const double *values, size_t column_count) {
    for (size_t column = 0; column < column_count; column++)
        summary_add_value(&summaries[column], values[column]);
}

static void merge_rows(ColumnSummary *summaries, const ColumnSummary *others, size_t column_count) {
    for (size_t column = 0; column < column_count; column++)
        summary_merge(&summaries[column], others[column]);
}

static bool is_rounded_from(double printed, double exact, double tolerance) {
    double step = 1;
    while (step > 1e-9 && fabs(remainder(printed, step)) > 1e-9 * fabs(printed))
        step /= 10;
    return fabs(printed - exact) <= step / 2 + tolerance;
}

/* A column is informative unless its data rows would match too: all zeros for a sum, a constant for a mean.
 */
typedef struct {
    size_t informative_count, match_count;
    double row_count;
} Evidence;

static Evidence compare_with_rows(const TotalCandidate *candidate, LabelKind statistic,
                                  const ColumnSummary *summaries, size_t column_count) {
    Evidence evidence = {};
    double relative_tolerance = candidate->row.kind == statistic ? CSV_TOTAL_TOLERANCE : 0;
    for (size_t column = 0; column < column_count; column++) {
        ColumnSummary summary = summaries[column];
        double range = summary.max - summary.min, value = candidate->values[column];
        if (!summary.count || !isfinite(value) || (!range && (statistic == LABEL_MEAN || !summary.max)))
            continue;
        double exact = statistic == LABEL_MEAN ? summary.sum / summary.count : summary.sum;
        double tolerance = relative_tolerance * fabs(exact);
        /* Every year is within 0.5% of the mean of a column of years. */
        tolerance = statistic == LABEL_MEAN ? fmin(tolerance, range / 10) : tolerance;
        evidence.informative_count++;
        evidence.match_count += is_rounded_from(value, exact, tolerance);
        evidence.row_count = fmax(evidence.row_count, summary.count);
    }
    return evidence;
}

static bool matches_all_columns(Evidence evidence, size_t min_columns, double min_rows) {
    return evidence.match_count == evidence.informative_count && evidence.match_count >= min_columns &&
           evidence.row_count >= min_rows;
}

/* The less the label says, the more columns must match. A row of sums may hold averages in other columns. */
static bool is_summary(const TotalCandidate *candidate, const ColumnSummary *summaries, size_t column_count,
                       bool is_whole_table) {
    Evidence sums = compare_with_rows(candidate, LABEL_SUM, summaries, column_count);
    Evidence means =
        is_whole_table ? compare_with_rows(candidate, LABEL_MEAN, summaries, column_count) : (Evidence){};
    switch (candidate->row.kind) {
    case LABEL_SUM:
        if (sums.row_count < 2)
            return matches_all_columns(sums, 1, 1);
        return sums.match_count && (is_whole_table || 2 * sums.match_count >= sums.informative_count);
    case LABEL_MEAN:
        return means.match_count && 2 * means.match_count >= means.informative_count;
    case LABEL_BLANK:
        return (2 * sums.match_count > sums.informative_count && sums.row_count >= 2) ||
               (*candidate->row.label && matches_all_columns(means, 2, 2));
    case LABEL_TEXT:
        return is_whole_table && matches_all_columns(sums, 2, 3);
    default:
        return false;
    }
}

/* The group runs to the next sum label, with or without the other candidates before it. */
static bool is_sum_of_rows_below(const TotalCandidate *candidate, const TotalCandidate *end,
                                 size_t column_count) {
    AUTO_FREE ColumnSummary *group = memory_allocate(column_count, sizeof *group);
    for (const TotalCandidate *next = candidate + 1;; next++) {
        merge_rows(group, next[-1].below, column_count);
        if (is_summary(candidate, group, column_count, false))
            return true;
        if (next == end || next->row.kind == LABEL_SUM)
            return false;
        add_row(group, next->values, column_count);
    }
}

/* Spreadsheets put a subtotal below its group, or above it. */
static void confirm_subtotals(TotalCandidates *candidates, size_t column_count) {
    AUTO_FREE ColumnSummary *group = memory_allocate(column_count, sizeof *group);
    EACH (candidate, candidates) {
        merge_rows(group, candidate->above, column_count);
        candidate->is_total =
            is_summary(candidate, group, column_count, false) ||
            (candidate->row.kind == LABEL_SUM &&
             is_sum_of_rows_below(candidate, candidates->items + candidates->count, column_count));
        if (candidate->is_total)
            memset(group, 0, column_count * sizeof *group);
        else if (candidate->row.position == ROW_INTERIOR)
            add_row(group, candidate->values, column_count);
    }
}

/* A label is data if most of the rows that have it are no totals. */
static void mark_data_labels(TotalCandidates *candidates) {
    AUTO(string_map_free) StringMap labels = {};
    AUTO_FREE struct {
        size_t row_count, total_count;
    } *counts = memory_allocate(candidates->count, sizeof *counts);
    EACH (candidate, candidates) {
        size_t index = string_map_intern(&labels, candidate->row.label);
        counts[index].row_count++;
        counts[index].total_count += candidate->is_total;
    }
    EACH (candidate, candidates) {
        auto count = counts[string_map_intern(&labels, candidate->row.label)];
        size_t unconfirmed_count = count.row_count - count.total_count;
        candidate->row.is_label_in_data |= unconfirmed_count > 1 && unconfirmed_count > count.total_count;
        if (candidate->row.kind != LABEL_SUM)
            candidate->row.is_label_in_data |=
                unconfirmed_count > (candidate->row.position != ROW_INTERIOR && !candidate->is_total) &&
                count.total_count <= unconfirmed_count;
        candidate->is_total &= !candidate->row.is_label_in_data;
    }
}

/* As a total does after rows were filtered out. */
static bool is_above_every_row(const TotalCandidate *candidate, const ColumnSummary *summaries,
                               size_t column_count) {
    bool is_above = false;
    for (size_t column = 0; column < column_count; column++) {
        if (!summaries[column].count || !isfinite(candidate->values[column]))
            continue;
        if (candidate->values[column] <= summaries[column].max)
            return false;
        is_above = true;
    }
    return is_above;
}

static bool is_edge_candidate(const TotalCandidate *candidate) {
    return candidate->row.position != ROW_INTERIOR && !candidate->row.is_label_in_data;
}

/* Trailing rows named as summaries are excluded together: a median cannot be confirmed, but a mean can. */
static void confirm_grand_totals(TotalCandidates *candidates, const ColumnSummary *unlabelled,
                                 size_t column_count) {
    AUTO_FREE ColumnSummary *data = memory_allocate(column_count, sizeof *data);
    bool has_trailing_total = false;
    EACH (candidate, candidates) {
        if (!is_edge_candidate(candidate))
            continue;
        memcpy(data, unlabelled, column_count * sizeof *data);
        EACH (other, candidates)
            if (other != candidate && !other->is_total &&
                (!is_edge_candidate(other) || other->row.kind < LABEL_SUM))
                add_row(data, other->values, column_count);
        candidate->is_total |= is_summary(candidate, data, column_count, true);
        has_trailing_total |= candidate->is_total && candidate->row.position == ROW_TRAILING;
    }
    EACH (candidate, candidates)
        candidate->is_total |= has_trailing_total && candidate->row.position == ROW_TRAILING &&
                               is_edge_candidate(candidate) && candidate->row.kind >= LABEL_SUM;
}

void totals_classify_candidates(TotalCandidates *candidates, size_t column_count) {
    AUTO_FREE ColumnSummary *unlabelled = memory_allocate(column_count, sizeof *unlabelled);
    merge_rows(unlabelled, candidates->items[0].above, column_count);
    EACH (candidate, candidates)
        merge_rows(unlabelled, candidate->below, column_count);
    confirm_subtotals(candidates, column_count);
    mark_data_labels(candidates);
    confirm_grand_totals(candidates, unlabelled, column_count);
    bool has_subtotals = false;
    EACH (candidate, candidates) {
        has_subtotals |= candidate->is_total && candidate->row.position == ROW_INTERIOR;
        if (!candidate->is_total && candidate->row.kind < LABEL_SUM)
            add_row(unlabelled, candidate->values, column_count);
    }
    EACH (candidate, candidates)
        candidate->is_ambiguous = candidate->row.kind == LABEL_SUM && !candidate->is_total &&
                                  !candidate->row.is_label_in_data &&
                                  (has_subtotals || is_above_every_row(candidate, unlabelled, column_count));
}
