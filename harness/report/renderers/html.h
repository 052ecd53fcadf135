/* Saves a page as a directory of static files. */
#pragma once

#include "harness/report/page.h"

/* Writes `directory`/index.html, which needs no other file, and beside it figures/ and tables/. It replaces a
 * previous report (previous_report.h), but no other page. If gnuplot fails, it writes the rest and then
 * fails. */
[[nodiscard]] Status html_save_page(const Page *page, const char *directory);
