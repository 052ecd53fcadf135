#pragma once

#include "harness/storage/run_reader.h"

/* Analyses the runs, and writes them in every format. Anything that is not plain text there is a finding. */
void outputs_check_reports(const Runs *runs, size_t choice);
/* The same for a comparison of the last run with the others, and for their trend. */
void outputs_check_verdicts(const Runs *runs, size_t choice);
