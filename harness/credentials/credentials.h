/* Finds credentials in commands, settings and output, and replaces each with a marker. Redacting twice
 * changes nothing more. Where there is a `found`, the values are appended to it; it may be nullptr. */
#pragma once

#include "harness/util/text.h"

#include <stdint.h>

#define REDACTED_MARKER "[redacted]"

/* A copy of an argument vector. */
Strings credentials_redact_words(const Strings *words, Strings *found);
/* A copy of NAME=VALUE in which each marker holds a keyed digest, as [redacted:1a2b3c4d]. */
char *credentials_redact_setting(const char *setting, Strings *found) NEVER_NULL;
/* A copy of a line of free text, with such markers. */
char *credentials_redact_line(const char *line) NEVER_NULL;
/* A copy of the value of a field such as a CSV cell, with such markers. */
char *credentials_redact_field(const char *name, const char *value) NEVER_NULL;
/* A copy of free text, also without the values in `known` and long fragments of them. */
char *credentials_redact_output(const char *text, const Strings *known) NEVER_NULL;
/* Appends the credentials of a list of NAME=VALUE. */
void credentials_collect_variables(const Strings *variables, Strings *found);
/* A keyed digest of the values, in their order. */
uint64_t credentials_compute_digest(const Strings *values);
