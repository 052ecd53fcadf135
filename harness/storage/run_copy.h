/* The text of a stored run without credentials, for a copy of it. */
#pragma once

#include "harness/util/text.h"

/* Fills `events` and `launches`, which start empty, from run.jsonl and launches.jsonl. A line that holds a
 * credential is encoded again, without its unknown keys; any other is copied byte for byte. */
[[nodiscard]] Status run_copy_redacted_lines(const char *path, Bytes *events, Bytes *launches);
