/* concat. */
#include "apps/dataframe/core/labels.h"
#include "apps/dataframe/core/selection.h"
#include "harness/util/huge_pages.h"

static Column *get_axis_labels(const mmf_frame *frame, mmf_axis axis) {
    return axis == MMF_INDEX ? frame_get_global_index(frame) : frame->labels;
}

static void add_labels(Column *all, Column *additional) {
    mmf_array labels = column_get_view(additional);
    column_add_all(all, &labels);
}

/* The first frame's labels, and then the others' new ones. Sets where each frame's labels are among them. */
static Column *build_label_union(mmf_frame *const *frames, size_t count, mmf_axis axis,
                                 Positions *positions) {
    Column *first = get_axis_labels(frames[0], axis), *additional = column_create(MMF_INT64, 0);
    for (size_t i = 1; i < count; i++) {
        mmf_array labels = column_get_view(get_axis_labels(frames[i], axis));
        positions[i] = labels_locate(first, &labels);
        for (size_t k = 0; k < labels.length; k++)
            if (positions[i].items[k] == ABSENT)
                positions[i].items[k] =
                    (int64_t)first->length + labels_intern(additional, array_get_value(&labels, k));
    }
    for (size_t k = 0; additional->length && k < first->length; k++)
        PUSH(&positions[0], (int64_t)k);
    Column *all = additional->length ? column_create(MMF_INT64, 0) : column_share(first);
    if (additional->length) {
        add_labels(all, first);
        add_labels(all, additional);
        column_finalize_type(all, all->seen_types);
    }
    column_release(additional);
    return all;
}

static mmf_frame *reindex_frame(const mmf_frame *frame, mmf_axis axis, const Positions *positions,
                                Column *all) {
    Positions sources = {};
    RESERVE_PAGES(&sources, all->length);
    memset(sources.items, ABSENT, (sources.count = all->length) * sizeof(int64_t));
    for (size_t k = 0; k < positions->count; k++)
        sources.items[positions->items[k]] = (int64_t)k;
    mmf_frame *reindexed = axis == MMF_INDEX ? frame_gather_rows(frame, &sources, all)
                                             : frame_select_columns(frame, &sources, all);
    free(sources.items);
    return reindexed;
}

/* Makes copies of the frames that have the same labels along `axis`. */
static Status align_frames(mmf_frame *const *frames, size_t count, mmf_axis axis, mmf_frame **aligned) {
    bool is_uniform = true;
    for (size_t i = 1; i < count && is_uniform; i++)
        is_uniform = axis == MMF_INDEX ? frames_have_equal_index(frames[0], frames[i])
                                       : labels_are_equal(frames[0]->labels, frames[i]->labels);
    for (size_t i = 0; i < count && !is_uniform; i++)
        if (labels_have_duplicates(get_axis_labels(frames[i], axis)))
            return FAILURE(STATUS_BAD_INPUT,
                           "concat cannot align %s labels that differ and also repeat; drop the repeats",
                           axis == MMF_INDEX ? "row" : "column");
    Positions *positions = memory_allocate(count, sizeof *positions);
    Column *all = is_uniform ? nullptr : build_label_union(frames, count, axis, positions);
    for (size_t i = 0; i < count; i++) {
        aligned[i] = is_uniform || all == get_axis_labels(frames[i], axis)
                         ? frame_share(frames[i])
                         : reindex_frame(frames[i], axis, &positions[i], all);
        free(positions[i].items);
    }
    column_release(all);
    free(positions);
    return STATUS_OK;
}

static mmf_frame *concatenate_columns(mmf_frame **frames, size_t count, bool renumber) {
    Column *labels = column_create(MMF_INT64, 0);
    for (size_t i = 0; i < count; i++)
        add_labels(labels, frames[i]->labels);
    column_finalize_type(labels, labels->seen_types);
    if (renumber)
        column_replace(&labels, column_create_range(0, labels->length));
    mmf_frame *result = frame_create_with_rows(frames[0], labels);
    for (size_t i = 0, index = 0; i < count; i++) {
        mmf_frame *part = frame_match_layout(frames[i], result);
        for (size_t c = 0; c < part->column_count; c++, index++) {
            result->columns[index] = column_share(part->columns[c]);
            if (result->layout.owners)
                result->layout.owners[index] = part->layout.owners[c];
        }
        mmf_free(part);
    }
    if (result->layout.owners)
        frame_replace(&result, frame_distribute(result, MMF_BY_COLUMNS));
    return result;
}

/* The type for a column of all the frames. One that is all missing takes the others' type. */
static mmf_type get_concatenated_type(mmf_frame *const *frames, mmf_frame *const *originals, size_t count,
                                      size_t c) {
    TypeSet types = 0;
    mmf_value label = column_get_value(frames[0]->labels, c);
    for (size_t i = 0; i < count; i++)
        if (labels_find(originals[i]->labels, label) != ABSENT)
            types |= 1u << frames[i]->columns[c]->type;
        else if (frames[i]->row_count)
            types |= 1u << MMF_MISSING;
    return type_find_common(types);
}

/* The slice of `result` from `row_offset` that `frame` fills. Converts `frame` to the result's types. */
static mmf_frame *create_target_slice(const mmf_frame *result, mmf_frame *frame, size_t row_offset) {
    mmf_frame *part = frame_create_with_columns(result, frame->row_count);
    for (int r = 0; frame_is_split_by_rows(part) && r <= part->rank_count; r++)
        part->layout.starts[r] = range_clamp_index(result->layout.starts[r],
                                                   (IndexRange){row_offset, row_offset + part->row_count}) -
                                 row_offset;
    for (size_t c = 0; c < result->column_count; c++) {
        column_replace(&frame->columns[c], column_convert(frame->columns[c], result->columns[c]->type));
        part->columns[c] = column_share(result->columns[c]);
    }
    return part;
}

static mmf_frame *concatenate_rows(mmf_frame **frames, mmf_frame *const *originals, size_t count,
                                   bool renumber) {
    size_t rows = 0;
    mmf_type labels = frames[0]->index->type;
    bool is_uniform = !renumber && labels != MMF_MIXED,
         moves_index = is_uniform; /* The index is sent with the cells. */
    for (size_t i = 0; i < count; i++) {
        rows += frames[i]->row_count;
        is_uniform &= frames[i]->index->type == labels;
        moves_index &= is_uniform && frame_has_distributed_index(frames[i]);
        if (renumber) /* A range index needs no communication. */
            column_replace(&frames[i]->index, column_create_range((int64_t)mmf_first_row(frames[i]),
                                                                  frame_count_local_rows(frames[i])));
    }
    mmf_frame *result = frame_create_with_columns(frames[0], rows),
              **parts = memory_allocate(count, sizeof(mmf_frame *));
    for (size_t c = 0; c < result->column_count; c++)
        frame_create_column(result, c, get_concatenated_type(frames, originals, count, c));
    columns_reserve(result->columns, result->column_count, frame_count_local_rows(result));
    result->index = renumber
                        ? column_create_range((int64_t)mmf_first_row(result), frame_count_local_rows(result))
                    : is_uniform ? column_create(labels, frame_count_local_rows(result))
                                 : column_create(MMF_INT64, 0);
    for (size_t i = 0, row_offset = 0; i < count; row_offset += frames[i++]->row_count) {
        parts[i] = create_target_slice(result, frames[i], row_offset);
        parts[i]->index = moves_index ? column_share(result->index) : nullptr;
    }
    frames_append(frames, parts, count);
    for (size_t i = 0; i < count; i++) {
        if (!renumber && !moves_index)
            add_labels(result->index, parts[i]->index);
        mmf_free(parts[i]);
    }
    free(parts);
    if (!renumber && !is_uniform)
        columns_finalize_types(frame_get_row_comm(result), &result->index, 1);
    return result;
}

mmf_status mmf_concat(mmf_frame *const *frames, size_t count, mmf_axis axis, bool renumber,
                      mmf_frame **result) {
    *result = nullptr;
    if (!count)
        return FAILURE(STATUS_BAD_INPUT, "concat needs at least one frame");
    for (size_t i = 1; i < count; i++)
        TRY(frames_require_same_comm(frames[0], frames[i]));
    mmf_frame **aligned = memory_allocate(count, sizeof(mmf_frame *));
    Status status = align_frames(frames, count, axis == MMF_INDEX ? MMF_COLUMNS : MMF_INDEX, aligned);
    if (!status)
        *result = axis == MMF_INDEX ? concatenate_rows(aligned, frames, count, renumber)
                                    : concatenate_columns(aligned, count, renumber);
    for (size_t i = 0; i < count; i++)
        mmf_free(aligned[i]);
    free(aligned);
    return status;
}
