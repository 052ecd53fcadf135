#pragma once

#include "harness/report/table.h"

#include <stdio.h>

/* Bare numbers in seconds and bytes. Each row ends with its notes and the table's title. */
void table_write_csv(const Table *table, FILE *out);
