/* Temporary directories that are removed even if this process gets SIGKILL. A child process, started on
 * first use, removes those that are still registered once this process and its launcher have exited. */
#pragma once

#include "harness/util/error.h"

/* Like mkdtemp(): `path_template` ends in XXXXXX and is changed. Fails with errno set. */
[[nodiscard]] bool temporary_directory_create(char *path_template);
/* Registers an existing directory. It stays if it is renamed, and so does one that takes its path. */
void temporary_directory_register(const char *path);
/* Removes the directory and its contents now, if it still exists, and unregisters it. */
void temporary_directory_remove(const char *path);
