/* Decides which labelled rows of a table are totals, by the rules of docs/csv.md. Local. find_totals in
 * apps/tables/pandas_totals.py has the same rules. */
#pragma once

#include "harness/csv/scanner.h"

constexpr size_t MAX_LABEL_BYTES = 63;

typedef enum : uint8_t {
    LABEL_NONE,  /* the row starts with a number, or holds none */
    LABEL_TEXT,  /* any other text */
    LABEL_BLANK, /* an empty first field, or pandas' "All" */
    LABEL_SUM,
    LABEL_MEAN,
    LABEL_STATISTIC, /* such as "Median", which sums cannot confirm */
} LabelKind;

typedef enum : uint8_t { ROW_INTERIOR, ROW_FIRST, ROW_TRAILING } RowPosition;

typedef struct {
    size_t offset;
    LabelKind kind;
    RowPosition position;
    bool is_label_in_data; /* a row that is no candidate has the same label */
    char label[MAX_LABEL_BYTES + 1];
} LabelledRow;

/* Over the finite values of one column in some rows. {} is the summary of no values. */
typedef struct {
    double sum, count, min, max;
} ColumnSummary;

void summary_merge(ColumnSummary *summary, ColumnSummary other);
void summary_add_value(ColumnSummary *summary, double value);

/* A row that may be a total. Each array has an entry for each column. */
typedef struct {
    LabelledRow row;
    const double *values;       /* NaN unless the field is a number */
    const ColumnSummary *above; /* of the rows since the previous candidate */
    const ColumnSummary *below; /* of the rows up to the next */

    bool is_total;     /* result: exclude the row */
    bool is_ambiguous; /* result: it is labelled as a sum and does not look like data, but is not the sum */
} TotalCandidate;

typedef VECTOR(TotalCandidate) TotalCandidates;

/* `candidates` is in file order, and not empty. */
void totals_classify_candidates(TotalCandidates *candidates, size_t column_count);
