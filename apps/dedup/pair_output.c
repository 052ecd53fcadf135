#include "apps/dedup/pair_output.h"

#include "apps/lib/io/fields.h"
#include "apps/lib/io/output.h"

static void format_pair(const Corpus *corpus, Pair pair, Bytes *text) {
    const char *first = corpus->items[pair.first].name, *second = corpus->items[pair.second].name;
    size_t first_size = strlen(first), second_size = strlen(second);
    RESERVE_PAGES(text, (first_size + second_size) * FIELD_MAX_EXPANSION + FIELD_NUMBER_BYTES + 3);
    char *out = field_write_text(text->items + text->count, first, first_size);
    *out++ = '\t';
    out = field_write_text(out, second, second_size);
    *out++ = '\t';
    out = field_write_decimal(out, pair.score);
    *out++ = '\n';
    text->count = (size_t)(out - text->items);
}

Status pairs_write_file(const TextJob *job, const SortItems *pairs, const char *path) {
    meter_phase("write");
    size_t threads = (size_t)job->group.threads;
    Piece *pieces = memory_allocate(threads, sizeof *pieces);
    EACH_THREAD(thread, &job->group) {
        Bytes text = {};
        size_t end = partition_get_start(pairs->count, (size_t)thread + 1, threads);
        for (size_t i = partition_get_start(pairs->count, (size_t)thread, threads); i < end; i++)
            format_pair(&job->corpus, pair_decode_item(pairs->items[i]), &text);
        pieces[thread].text = text;
    }
    return output_write_pieces(job->group.comm, path, pieces, threads);
}
