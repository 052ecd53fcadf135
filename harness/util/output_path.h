/* Keeps a command from overwriting its own input, or from reading its own output. */
#pragma once

#include "harness/util/text.h"

/* Fails with STATUS_BAD_INPUT if `output` is the file or directory `input`, lies inside it, or is the target
 * of a symbolic or hard link inside it. Paths are compared by inode, and `output` need not exist. `option`,
 * such as "--out", names `output` in the message. Either path may be nullptr; a device or a pipe never
 * conflicts. To allow new files in a directory, as in a stored run, check its files one by one. */
[[nodiscard]] Status output_path_check(const char *option, const char *output, const char *input);
