/* The "name = value" files of Open MPI and UCX. */
#pragma once

#include "harness/util/text.h"

/* Adds the lines of the file `directory` + `name` as PREFIXname=value, last line first, because the last one
 * applies. With an empty `prefix`, only UCX_ names are read. Ignores a nullptr `directory` or an unreadable
 * file. */
void settings_file_read(const char *directory, const char *name, const char *prefix, Strings *settings);
