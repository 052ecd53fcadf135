/* Internal to renderers/: what the JSON exporters share. */
#pragma once

#include "harness/report/page.h"
#include "harness/storage/json.h"

#include <stdio.h>

/* A JSON number, or null if `value` is not finite. */
json_t *json_create_number(double value);
/* Indented, with a final line feed. Takes the reference to `value`. */
void json_print_document(json_t *value, FILE *out);
void table_write_json(const Table *table, FILE *out);
/* {"warnings", "findings", "tables"} */
json_t *page_to_json(const Page *page);
