#include "harness/report/table.h"

#include "harness/util/scope.h"

static constexpr size_t MAX_FOOTNOTES = 26;

Table *table_create(const char *title) {
    Table *table = memory_allocate(1, sizeof *table);
    table->title = text_copy(title);
    return table;
}

void table_free(Table *table) {
    if (!table)
        return;
    EACH (cell, &table->cells)
        free(cell->text);
    free(table->cells.items);
    free(table->title);
    strings_free(&table->columns);
    string_map_free(&table->notes);
    strings_free(&table->footnotes);
    free(table);
}

void table_add_text(Table *table, const char *format, ...) {
    PUSH(&table->cells, (Cell){.text = TEXT_FROM_ARGUMENTS(format), .number = NO_ESTIMATE});
}

void table_add_blank(Table *table) {
    table_add_text(table, "%s", "");
}

void table_add_estimate(Table *table, Estimate estimate, Unit unit) {
    if (estimate_is_defined(estimate))
        PUSH(&table->cells, (Cell){.text = text_copy(format_quantity(estimate.value, unit).text),
                                   .number = estimate,
                                   .unit = unit});
    else
        table_add_blank(table);
}

void table_add_number(Table *table, double value, Unit unit) {
    table_add_estimate(table, estimate_create_point(value), unit);
}

void table_set_severity(Table *table, Tone tone) {
    table->cells.items[table->cells.count - 1].tone = tone;
}

void table_add_footnote(Table *table, const char *text) {
    size_t index = 0;
    while (index < table->footnotes.count && !text_equals(table->footnotes.items[index], text))
        index++;
    if (index == MAX_FOOTNOTES) {
        table_add_note(table, "In some cells: %s", text);
        return;
    }
    strings_add_unique(&table->footnotes, text);
    table->cells.items[table->cells.count - 1].footnotes |= 1U << index;
}

void table_add_note(Table *table, const char *format, ...) {
    AUTO_FREE char *note = TEXT_FROM_ARGUMENTS(format);
    string_map_add(&table->notes, note);
}

size_t table_count_rows(const Table *table) {
    return table->columns.count ? table->cells.count / table->columns.count : 0;
}

void table_collect_footnotes(const Table *table, const Cell *cell, Strings *texts) {
    for (size_t i = 0; i < table->footnotes.count; i++)
        if (cell->footnotes >> i & 1)
            strings_add_unique(texts, table->footnotes.items[i]);
}
