#include "harness/csv/totals.h"

#include "harness/csv/dialect.h"

/* apps/tables/pandas_csv.py has the same labels. */
static const char *const LABELS[][16] = {
    [CSV_SUMMARY_SUM] = {"total", "totals", "grand total", "subtotal", "sum", "overall", "summe", "gesamt",
                         "gesamtergebnis", "somme", "totale", "totaal", "suma"},
    [CSV_SUMMARY_MEAN] = {"average", "avg", "mean", "mittelwert", "durchschnitt", "moyenne", "promedio"},
    [CSV_SUMMARY_OTHER] = {"median", "min", "minimum", "max", "maximum", "std", "stdev", "stddev", "sd",
                           "standard deviation", "variance", "geomean", "count"}};

static bool is_one_of(CsvField label, const char *const *names) {
    for (; *names; names++)
        if (csv_match_names(label, *names))
            return true;
    return false;
}

CsvSummary csv_classify_label(CsvField label) {
    while (label.size && (label.text[label.size - 1] == ':' || label.text[label.size - 1] == '.' ||
                          label.text[label.size - 1] == ' '))
        label.size--;
    for (CsvSummary summary = CSV_SUMMARY_SUM; summary <= CSV_SUMMARY_OTHER; summary++)
        if (is_one_of(label, LABELS[summary]))
            return summary;
    return CSV_NO_SUMMARY;
}

static bool is_word_byte(char byte) {
    return byte & 0x80 || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

bool csv_has_sum_word(CsvField label) {
    for (size_t start = 0, end = 0; start < label.size; start = ++end) {
        while (end < label.size && is_word_byte(label.text[end]))
            end++;
        if (is_one_of((CsvField){label.text + start, end - start}, LABELS[CSV_SUMMARY_SUM]))
            return true;
    }
    return false;
}
