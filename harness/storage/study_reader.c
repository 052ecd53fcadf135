#include "harness/storage/study_reader.h"

#include "harness/storage/schema.h"

#include <math.h>

/* Unlike schema_text, it tells an absent key from "". */
static const Schema patterns_schema = {.kind = SCHEMA_STRING, .size = sizeof(char *)};
static const Schema selector_schema = OBJECT_SCHEMA(
    StudySelector, FIELD_AS(StudySelector, patterns[SELECTOR_BENCHMARK], "benchmark", patterns_schema),
    FIELD_AS(StudySelector, patterns[SELECTOR_VARIANT], "variant", patterns_schema),
    FIELD_AS(StudySelector, patterns[SELECTOR_INPUT], "input", patterns_schema),
    FIELD_AS(StudySelector, patterns[SELECTOR_PARAMETERS], "parameters", patterns_schema),
    FIELD_AS(StudySelector, patterns[SELECTOR_FABRIC], "fabric", patterns_schema),
    FIELD_AS(StudySelector, patterns[SELECTOR_SOURCE], "source", patterns_schema),
    FIELD_AS(StudySelector, patterns[SELECTOR_RANKS], "ranks", patterns_schema),
    FIELD_AS(StudySelector, patterns[SELECTOR_THREADS], "threads", patterns_schema),
    FIELD(StudySelector, metric, schema_text));
static const Schema statistic_schema = ENUM_SCHEMA(study_statistic_names);

static const Schema claim_schema = {
    .kind = SCHEMA_OBJECT,
    .defaults = &(const StudyClaim){.min = -INFINITY, .max = INFINITY},
    SCHEMA_FIELDS(StudyClaim, FIELD_AS(StudyClaim, text, "claim", schema_text, FIELD_REQUIRED),
                  FIELD_AS(StudyClaim, test_description, "test", schema_text),
                  FIELD(StudyClaim, statistic, statistic_schema),
                  FIELD_AS(StudyClaim, selector, "select", selector_schema),
                  FIELD_AS(StudyClaim, dividend, "of", selector_schema),
                  FIELD_AS(StudyClaim, divisor, "over", selector_schema),
                  FIELD_AS(StudyClaim, min, "at_least", schema_number),
                  FIELD_AS(StudyClaim, max, "at_most", schema_number))};
static const Schema claims_schema = LIST_SCHEMA(claim_schema, "claim");

static const Schema rows_schema = LIST_SCHEMA(schema_doubles, "row");
static const Schema published_table_schema =
    OBJECT_SCHEMA(PublishedTable, FIELD(PublishedTable, columns, schema_strings, FIELD_REQUIRED),
                  FIELD(PublishedTable, rows, rows_schema, FIELD_REQUIRED));

static const char *const AXIS_NAMES[] = {"workers", "bytes", nullptr};
static const Schema axis_schema = ENUM_SCHEMA(AXIS_NAMES);
static const Schema exhibit_schema = OBJECT_SCHEMA(
    StudyExhibit, FIELD(StudyExhibit, number, schema_text, FIELD_REQUIRED),
    FIELD(StudyExhibit, title, schema_text, FIELD_REQUIRED), FIELD(StudyExhibit, note, schema_text),
    FIELD(StudyExhibit, statistic, statistic_schema),
    FIELD_AS(StudyExhibit, selector, "select", selector_schema),
    FIELD_AS(StudyExhibit, published_table, "printed", published_table_schema),
    FIELD(StudyExhibit, columns, schema_strings), FIELD_AS(StudyExhibit, bar_prefix, "bars", schema_text),
    FIELD_AS(StudyExhibit, x_axis, "x", axis_schema), FIELD_AS(StudyExhibit, y_metrics, "y", schema_strings));
static const Schema exhibits_schema = LIST_SCHEMA(exhibit_schema, "exhibit");

static const Schema study_schema = OBJECT_SCHEMA(
    Study, FIELD(Study, title, schema_text, FIELD_REQUIRED), FIELD(Study, citation, schema_text),
    FIELD_AS(Study, description, "about", schema_text),
    FIELD_AS(Study, baseline_variant, "baseline", schema_text), FIELD(Study, statistic, statistic_schema),
    FIELD(Study, claims, claims_schema), FIELD(Study, exhibits, exhibits_schema));

static Status validate_exhibit(const char *path, const StudyExhibit *exhibit) {
    const PublishedTable *table = &exhibit->published_table;
    if (!table->columns.count && !exhibit->columns.count && !*exhibit->bar_prefix &&
        !exhibit->y_metrics.count)
        return FAILURE(STATUS_BAD_INPUT,
                       "%s is damaged (%s has none of 'y', 'bars', 'columns' and 'printed')", path,
                       exhibit->number);
    EACH (row, &table->rows)
        if (row->count != table->columns.count)
            return FAILURE(STATUS_BAD_INPUT, "%s is damaged (a row of %s has %zu values for %zu columns)",
                           path, exhibit->number, row->count, table->columns.count);
    return STATUS_OK;
}

Status study_read_file(const char *path, Study *study) {
    TRY(schema_read_file(&study_schema, path, study));
    EACH (claim, &study->claims)
        if (isinf(claim->min) && isinf(claim->max))
            return FAILURE(STATUS_BAD_INPUT, "%s is damaged (claim %td has neither 'at_least' nor 'at_most')",
                           path, claim - study->claims.items + 1);
    EACH (exhibit, &study->exhibits)
        TRY(validate_exhibit(path, exhibit));
    return STATUS_OK;
}
