#include "harness/report/renderers/json.h"

json_t *json_create_number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

void json_print_document(json_t *value, FILE *out) {
    json_dumpf(value, out, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    fputc('\n', out);
    json_decref(value);
}

static json_t *cell_to_json(const Table *table, const Cell *cell) {
    json_t *object = json_pack("{so}", "text", json_create_text(cell->text));
    if (estimate_is_defined(cell->number))
        json_object_update_new(object, json_pack("{sf so so ss}", "value", cell->number.value, "low",
                                                 json_create_number(cell->number.low), "high",
                                                 json_create_number(cell->number.high), "unit",
                                                 unit_get_symbol(cell->unit)));
    Strings footnotes = {};
    table_collect_footnotes(table, cell, &footnotes);
    if (footnotes.count)
        json_object_set_new(object, "notes", json_from_strings(&footnotes));
    strings_free(&footnotes);
    return object;
}

static json_t *table_to_json(const Table *table) {
    json_t *rows = json_array();
    for (size_t i = 0; i < table_count_rows(table) * table->columns.count; i++) {
        if (i % table->columns.count == 0)
            json_array_append_new(rows, json_array());
        json_array_append_new(json_array_get(rows, i / table->columns.count),
                              cell_to_json(table, &table->cells.items[i]));
    }
    return json_pack("{so so so so}", "title", json_create_text(table->title), "columns",
                     json_from_strings(&table->columns), "rows", rows, "notes",
                     json_from_strings(&table->notes.keys));
}

void table_write_json(const Table *table, FILE *out) {
    json_print_document(table_to_json(table), out);
}

json_t *page_to_json(const Page *page) {
    json_t *tables = json_array();
    EACH (block, &page->blocks)
        if (block->table && table_count_rows(block->table))
            json_array_append_new(tables, table_to_json(block->table));
    return json_pack("{so so so}", "warnings", json_from_strings(&page->warnings), "findings",
                     json_from_strings(&page->findings), "tables", tables);
}
