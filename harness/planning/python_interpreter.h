/* Finds a Python interpreter that has the modules of a Python variant. */
#pragma once

#include "harness/util/text.h"

typedef struct {
    const char *interpreter; /* an interned path, or nullptr */
    bool has_foreign_mpi4py; /* mpi4py is required, and an interpreter has one for another MPI library */
} PythonSearchResult;

/* Tries MPIMETER_PYTHON, then each python3 on PATH and in /usr/bin, and caches the result. Interpreters are
 * slow to start, so each is queried once for `all_modules`, which must be the same in every call. */
PythonSearchResult python_find_interpreter(const Strings *required_modules, const Strings *all_modules);
