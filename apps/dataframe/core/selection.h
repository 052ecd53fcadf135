/* Choosing rows and columns by position. What takes a frame is collective, except frame_select_columns. */
#pragma once

#include "apps/dataframe/core/redistribute.h"

Positions mask_to_positions(const bool *mask, size_t length);

/* These move no rows between ranks. `run` has global positions; `local` and `local_mask` are per rank. */
mmf_frame *frame_slice_rows(const mmf_frame *frame, IndexRange run);
mmf_frame *frame_select_local_rows(const mmf_frame *frame, const Positions *local);
mmf_frame *frame_filter_rows(const mmf_frame *frame, const bool *local_mask);
/* `positions` are global and equal on all ranks. ABSENT gives missing values and requires `labels`; with
 * nullptr the labels are kept. */
mmf_frame *frame_gather_rows(const mmf_frame *frame, const Positions *positions, Column *labels);
mmf_frame *frame_select_columns(const mmf_frame *frame, const Positions *positions, Column *labels);

/* Whether the row labels are equal and in the same order. */
bool frames_have_equal_index(const mmf_frame *a, const mmf_frame *b);
