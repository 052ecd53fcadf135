#include "apps/lib/sort/splitters.h"

#include "apps/lib/collectives/exchange.h"

static void sort_samples(const SplitterSamples *samples) {
    SortItem *scratch = memory_reallocate(nullptr, samples->count, sizeof *scratch);
    if (samples->get_piece)
        sort_long_keys(samples->items, scratch, samples->count, samples->get_piece, samples->context);
    else
        sort_items(samples->items, scratch, samples->count);
    free(scratch);
}

static uint64_t get_sample_weight(const SplitterSamples *samples, size_t index) {
    return samples->get_weight ? samples->get_weight(samples->context, samples->items[index].value) : 1;
}

size_t *splitters_select(SplitterSamples samples, size_t partition_count) {
    uint64_t total_weight = 0, weight_before = 0;
    for (size_t index = 0; index < samples.count; index++)
        total_weight += get_sample_weight(&samples, index);
    sort_samples(&samples);
    size_t *first_indices = memory_allocate(partition_count, sizeof *first_indices);
    for (size_t partition = 1, index = 0; partition < partition_count; partition++) {
        uint64_t boundary = partition_get_start(total_weight, partition, partition_count);
        while (index < samples.count && weight_before < boundary)
            weight_before += get_sample_weight(&samples, index++);
        first_indices[partition] = index;
    }
    return first_indices;
}
