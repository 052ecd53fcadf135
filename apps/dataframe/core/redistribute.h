/* Moving cells between ranks. All are collective. */
#pragma once

#include "apps/dataframe/core/frame.h"

static inline bool frame_has_distributed_index(const mmf_frame *frame) {
    return frame_is_split_by_rows(frame) && !frame->index->is_range;
}

/* Fills and returns `target`, a frame from frame_create that has the shape of `frame` and any layout. */
mmf_frame *frame_move(const mmf_frame *frame, mmf_frame *target);
/* The same for several frames, but appends this rank's part to each target's columns, which have the frame's
 * types and enough capacity. A target may also have an index to append to if the frame's is distributed. */
void frames_append(mmf_frame *const *frames, mmf_frame *const *targets, size_t count);
/* A copy with a balanced layout. */
mmf_frame *frame_distribute(const mmf_frame *frame, mmf_distribution distribution);
/* The same, but shares `frame` if it has `distribution` already. */
mmf_frame *frame_share_or_distribute(const mmf_frame *frame, mmf_distribution distribution);
/* The same, and takes ownership of `frame`. */
mmf_frame *frame_convert_distribution(mmf_frame *frame, mmf_distribution distribution);
/* A copy with the distribution and the row ranges of `prototype`, which has the same row count. */
mmf_frame *frame_match_layout(const mmf_frame *frame, const mmf_frame *prototype);
/* For a frame split by rows: sends each rank r the local rows from cuts[r] up to cuts[r + 1]. */
mmf_frame *frame_send_rows(const mmf_frame *frame, const size_t *cuts);

/* Frees *frame, and stores `next` there. */
static inline void frame_replace(mmf_frame **frame, mmf_frame *next) {
    mmf_free(*frame);
    *frame = next;
}
