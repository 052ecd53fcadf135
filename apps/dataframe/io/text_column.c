#include "apps/dataframe/io/text_column.h"

#include "harness/csv/number.h"

/* Returns the value's TEXT_ bit. */
static uint8_t parse_value(mmf_value value, double *number) {
    *number = NAN;
    if (value.type != MMF_STRING)
        return TEXT_MISSING;
    CsvField field = {value.text, value.size};
    if (csv_is_boolean(field)) {
        *number = field.size == strlen("true");
        return TEXT_BOOLEAN;
    }
    for (size_t i = 0; i < field.size; i++)
        if (!strchr("0123456789+- ", field.text[i]))
            return TEXT_OTHER;
    static_assert((int)COLUMN_PADDING >= (int)CSV_PADDING);
    CsvNumber parsed;
    if (!field.size || csv_parse_number(field, '.', &parsed) > CSV_FLOAT64)
        return TEXT_OTHER;
    *number = parsed.float64;
    return fabs(parsed.float64) >= 0x1p53 ? TEXT_LONG_INTEGER : TEXT_SHORT_INTEGER;
}

uint8_t text_column_classify(const Column *column) {
    uint8_t content = 0;
    for (size_t row = 0; row < column->length && !(content & TEXT_OTHER); row++)
        content |= parse_value(column_get_value(column, row), &(double){});
    return content;
}

Column *text_column_parse(const Column *column) {
    Column *numbers = column_create(MMF_FLOAT64, column->length);
    for (size_t row = 0; row < column->length; row++)
        parse_value(column_get_value(column, row), &numbers->float64s[numbers->length++]);
    return numbers;
}
