#pragma once

#include "harness/report/sections/study_view.h"

/* Tests `claim` on each case that has its points, and adds a table and a finding. */
void study_add_claim(const StudyContext *context, const StudyClaim *claim);
