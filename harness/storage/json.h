/* Jansson helpers for the schema codec and the JSON exporters. */
#pragma once

#include "harness/util/text.h"

#include <jansson.h>

/* A JSON string from any bytes, such as a file name: what is not UTF-8 becomes \xNN. */
json_t *json_create_text(const char *bytes);
json_t *json_from_strings(const Strings *list);

/* Appends `value` and a line feed. */
void json_append_line(Bytes *lines, const json_t *value);
