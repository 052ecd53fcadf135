#pragma once

#include "harness/model/study.h"

/* Reads and validates the study in the JSON file `path`. Free *study after a failure too. */
[[nodiscard]] Status study_read_file(const char *path, Study *study);
