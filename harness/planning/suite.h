/* A suite is a text file in which each line holds arguments of `mpimeter run` (docs/running.md). */
#pragma once

#include "harness/launchers/cluster.h"

typedef struct {
    Arguments arguments;
    char *conditions, *note; /* the values of --if and --note, or nullptr */
    int number;              /* of the line */
} SuiteLine;

typedef struct {
    char *summary; /* its first comment, or nullptr */
    VECTOR(SuiteLine) lines;
} Suite;

/* The path of a built-in suite, or `name` itself if that is a file; else nullptr. */
char *suite_find_path(const char *name);
Strings suite_list_names(void);
/* Free the suite even after a failure. */
[[nodiscard]] Status suite_read(const char *path, Suite *suite);
/* Evaluates the line's --if, which may run host discovery. Fails on an unknown condition. */
[[nodiscard]] Status suite_evaluate_conditions(const SuiteLine *line, Cluster *cluster, bool is_full,
                                               bool *is_enabled);
void suite_free(Suite *suite);
