/* The formats that `mpimeter import` reads (docs/importing.md). To add one, define an Importer in a new file,
 * and list it in importer.c. */
#pragma once

#include "harness/importers/log.h"

/* A format is either a log, with `read_tables`, or a whole file, with `accepts_file` and `read_file`. */
typedef struct {
    const char *description; /* what it reads, for error messages */

    /* Scans every line, since one log may hold several tools' output, and adds the tables of this format. */
    void (*read_tables)(Log *log);
    const char *title_marker; /* text that identifies a file as a log of this format; may be nullptr */

    /* Tried in table order on a file that has neither a table nor a title marker of any log format. */
    bool (*accepts_file)(const Import *import, const char *path, const char *text);
    Status (*read_file)(Import *import, const char *path);
} Importer;

/* Detects the format, and appends the file's launches. Fails if it has none. */
[[nodiscard]] Status import_read_file(Import *import, const char *path);
