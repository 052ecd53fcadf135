/* Lets a report replace a previous one in its directory, without losing manual edits.
 * `files` are the new report's, such as "figures/a.gp". */
#pragma once

#include "harness/util/text.h"

/* Removes the previous report's figures and tables, and any existing file among `files`; each of those
 * becomes an empty placeholder with the same permissions. A file that differs from its recorded digest,
 * index.html included, moves to a new directory edited-N instead, with the others of its name. */
[[nodiscard]] Status previous_report_clear_files(const char *directory, const Strings *files);
/* Removes unused placeholders, and lists index.html and `files` with their digests, for the next report. */
[[nodiscard]] Status previous_report_record_files(const char *directory, const Strings *files);
