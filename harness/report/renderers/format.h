/* The output formats of tables and pages. */
#pragma once

typedef enum { FORMAT_TERMINAL, FORMAT_CSV, FORMAT_JSON, FORMAT_MARKDOWN, FORMAT_LATEX, FORMAT_HTML } Format;

/* "csv", "json", "markdown" or "latex". Any other `name`, and nullptr, gives FORMAT_TERMINAL. */
Format format_parse_name(const char *name);
