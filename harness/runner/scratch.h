/* Files that ranks write into the scratch directory for the driver. */
#pragma once

/* Returns the file's text, to free, and removes the file. nullptr if it is absent or unreadable. */
char *scratch_consume_file(const char *scratch_directory, const char *name);
