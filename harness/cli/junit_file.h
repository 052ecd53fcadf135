/* The file that --junit names. It never keeps the verdict of an earlier command. */
#pragma once

#include "harness/analysis/gate/comparison.h"

/* Fails if `path` is a directory, or an existing file that is not JUnit XML. */
[[nodiscard]] Status junit_file_check_replaceable(const char *path);
[[nodiscard]] Status junit_file_save_comparison(const char *path, const Comparison *comparison);
[[nodiscard]] Status junit_file_save_message(const char *path, bool is_error, const char *message);
/* Whether `path` is a regular file. */
bool junit_file_exists(const char *path);
/* Replaces an existing file with an error. A failure is only logged, and keeps error_get_message(). */
void junit_file_invalidate(const char *path, const char *message);
/* For Command.on_parse_error: replaces each --junit file in `words` with error_get_message(). */
void junit_file_record_parse_error(char *const *words);
