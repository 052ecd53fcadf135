#pragma once

#include "harness/report/sections/study_view.h"

/* Adds the tables or figures of `exhibit`, or a paragraph if the runs have none of its points. */
void study_add_exhibit(const StudyContext *context, const StudyExhibit *exhibit);
