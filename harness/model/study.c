#include "harness/model/study.h"

const char *const study_statistic_names[] = {"", "median", "mean", "min", nullptr};

bool study_selector_is_empty(const StudySelector *selector) {
    for (SelectorField field = 0; field < SELECTOR_FIELD_COUNT; field++)
        if (selector->patterns[field])
            return false;
    return !*selector->metric;
}

static void free_selector(StudySelector *selector) {
    for (SelectorField field = 0; field < SELECTOR_FIELD_COUNT; field++)
        free(selector->patterns[field]);
}

static void free_exhibit(StudyExhibit *exhibit) {
    free_selector(&exhibit->selector);
    strings_free(&exhibit->published_table.columns);
    EACH (row, &exhibit->published_table.rows)
        free(row->items);
    free(exhibit->published_table.rows.items);
    strings_free(&exhibit->columns);
    strings_free(&exhibit->y_metrics);
}

void study_free(Study *study) {
    EACH (claim, &study->claims) {
        free_selector(&claim->selector);
        free_selector(&claim->dividend);
        free_selector(&claim->divisor);
    }
    EACH (exhibit, &study->exhibits)
        free_exhibit(exhibit);
    free(study->claims.items);
    free(study->exhibits.items);
    *study = (Study){};
}
