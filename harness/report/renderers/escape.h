/* Escapes text for each output language. Bytes that are not UTF-8 become U+FFFD,
 * and control characters become spaces. */
#pragma once

#include <stdio.h>

typedef enum {
    ESCAPE_TERMINAL,
    ESCAPE_CSV, /* a whole field, quoted if need be, that no spreadsheet takes for a formula */
    ESCAPE_MARKDOWN,
    ESCAPE_LATEX,   /* ASCII that needs no package */
    ESCAPE_XML,     /* text or a quoted attribute, in HTML too */
    ESCAPE_GNUPLOT, /* a whole string, with its quotes; it keeps line feeds */
    ESCAPE_URL,     /* the body of a data: URL in a double-quoted attribute */
} Escape;

void escape_write_text(FILE *out, Escape language, const char *text);
/* Writes `before` and `after` as they are, and the escaped text between them. */
void escape_write_enclosed(FILE *out, Escape language, const char *before, const char *text,
                           const char *after);
