/* The list that a report keeps of its files' digests, so that the next report can detect edits. */
#pragma once

#include "harness/model/settings.h"
#include "harness/util/error.h"

/* Digests by path relative to the report's `directory`; none if the list is missing or damaged. Free its
 * items. */
Settings report_digests_read(const char *directory);
[[nodiscard]] Status report_digests_write(const char *directory, const Settings *digests);
