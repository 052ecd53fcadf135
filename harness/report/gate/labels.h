/* The labels and sentences that all formats of a verdict or a trend share. Returned text lasts as long as the
 * page. */
#pragma once

#include "harness/analysis/gate/comparison.h"
#include "harness/report/page.h"

/* "pass", "regression" or "undecided". */
const char *verdict_get_name(GateVerdict verdict);
const char *outcome_get_name(Outcome outcome);
const char *limit_result_get_name(LimitResult result);
const char *gap_get_name(GapKind kind);
const char *span_get_kind_name(SpanKind kind);

/* All of the key but its size, as "pingpong c, tcp, 2 ranks". */
const char *curve_format_name(Page *page, const PointKey *key);
/* The same, then any sizes, as "4 KiB" or "1 B to 1 MiB". */
const char *span_format_name(Page *page, const SizeSpan *span);
/* Two cells: the curve and its sizes. */
void span_add_cells(Page *page, Table *table, const SizeSpan *span);
/* Adds a note on what the time of a span means, if it has several sizes. */
void span_add_note(Table *table, const SizeSpan *span);
/* "... takes 1.12× [1.09, 1.15] as long: 3.30 µs against 2.95 µs", or the slow launches of an intermittent
 * one. */
const char *finding_format_sentence(Page *page, const Finding *finding);
const char *limit_check_format_sentence(Page *page, const LimitCheck *check);
/* The hosts that the verdict does not cover, or nullptr if there are none. */
const char *comparison_describe_unmeasured(Page *page, const Comparison *comparison);
/* Appends the sentences that name the hosts and conditions of the verdict. */
void comparison_describe_scope(Page *page, const Comparison *comparison, Strings *sentences);
Unit limit_check_get_unit(const LimitCheck *check);
