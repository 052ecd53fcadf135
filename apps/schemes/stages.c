#include "apps/schemes/stages.h"

enum { BATCH_BYTES = 4096, SHORT_WORD = 16 };

Pipeline pipeline_create(const TextJob *job, size_t width, Improvements improved) {
    Pipeline pipeline = {.job = job, .improved = improved, .width = width, .read_limit = UINT64_MAX};
    pipeline.reducers = (size_t)exchange_get_size(job->group.comm) * width;
    pipeline.first = (size_t)exchange_get_rank(job->group.comm) * width;
    pipeline.to_mappers = queues_create(width, improved.batching);
    pipeline.to_reducers = queues_create(pipeline.reducers, improved.batching);
    pipeline.read_errors = memory_allocate(width, sizeof(SavedError));
    pipeline.lanes = huge_pages_allocate(width, sizeof(Lane));
    for (size_t i = 0; i < width; i++) {
        Lane *lane = &pipeline.lanes[i];
        *lane = (Lane){.mapper.batches = memory_allocate(pipeline.reducers, sizeof(Bytes))};
        lane->reader.scanner = scanner_create(&job->corpus, job->rule, false);
        lane->reader.ranges =
            corpus_get_partition(&job->corpus, (int)(pipeline.first + i), (int)pipeline.reducers);
        if (!improved.buffering)
            lane->reader.scanner.block_bytes = 1; /* a block ends at the next gap */
    }
    return pipeline;
}

void pipeline_free(Pipeline *pipeline) {
    for (Lane *lane = pipeline->lanes; lane < pipeline->lanes + pipeline->width; lane++) {
        scanner_free(&lane->reader.scanner);
        free(lane->reader.ranges.items);
        free(lane->reader.batch.items);
        free(lane->mapper.input.items);
        for (size_t i = 0; i < pipeline->reducers; i++)
            free(lane->mapper.batches[i].items);
        free(lane->mapper.batches);
        terms_free(&lane->mapper.counts);
        free(lane->reducer.input.items);
        terms_free(&lane->reducer.counts);
    }
    free(pipeline->lanes);
    free(pipeline->read_errors);
    queues_free(pipeline->to_mappers, pipeline->width);
    queues_free(pipeline->to_reducers, pipeline->reducers);
}

/* Returns whether the batch must be sent now. SHORT_WORD bytes of the key must be readable. */
static inline bool add_to_batch(const Pipeline *pipeline, Bytes *batch, KeyCount key_count) {
    RESERVE(batch, key_count.size + KEY_COUNT_OVERHEAD + SHORT_WORD);
    char *key = key_count_write_header(batch->items + batch->count, key_count.size, key_count.count);
    batch->count = (size_t)(bytes_copy_padded(key, key_count.key, key_count.size, SHORT_WORD) - batch->items);
    return !pipeline->improved.batching || batch->count >= BATCH_BYTES;
}

static void send_batch(Bytes *batch, Queue *queue) {
    queue_push(queue, (ByteView){batch->items, batch->count});
    batch->count = 0;
}

typedef struct {
    const Pipeline *pipeline;
    Bytes *batch;
} Dispatcher;

static void dispatch_batch(const Dispatcher *dispatcher) {
    send_batch(dispatcher->batch,
               queues_find_least_loaded(dispatcher->pipeline->to_mappers, dispatcher->pipeline->width));
}

static void dispatch_words(void *context, const Tokens *tokens) {
    const Dispatcher *dispatcher = context;
    for (const Token *token = tokens->items; token < tokens->items + tokens->count; token++)
        if (add_to_batch(dispatcher->pipeline, dispatcher->batch,
                         (KeyCount){tokens->text + token->start, token->end - token->start, 1}))
            dispatch_batch(dispatcher);
}

static void read_words(const Pipeline *pipeline, Lane *lane) {
    Dispatcher dispatcher = {pipeline, &lane->reader.batch};
    SavedError *error = &pipeline->read_errors[lane - pipeline->lanes];
    uint64_t left = pipeline->read_limit;
    while (left && lane->reader.next_range < lane->reader.ranges.count && !error->status) {
        DocumentRange *rest = &lane->reader.ranges.items[lane->reader.next_range], piece = *rest;
        uint64_t size = piece.end - piece.start;
        if (size > left && !pipeline->job->corpus.encoding)
            rest->start = piece.end = piece.start + left;
        else
            lane->reader.next_range++;
        left -= size < left ? size : left;
        Status status = scanner_read_tokens(&lane->reader.scanner, piece, dispatch_words, &dispatcher);
        if (status)
            *error = error_save(status);
    }
    dispatch_batch(&dispatcher);
}

static inline void route_term(const Pipeline *pipeline, Lane *lane, const Term *term) {
    size_t reducer = term_get_owner(term, (int)pipeline->reducers);
    Bytes *batch = &lane->mapper.batches[reducer];
    if (add_to_batch(pipeline, batch, (KeyCount){term_get_bytes(term), term_get_size(term), term->count}))
        send_batch(batch, &pipeline->to_reducers[reducer]);
}

static void route_words(const Pipeline *pipeline, Lane *lane, const Bytes *words) {
    for (const char *at = words->items; at < words->items + words->count;) {
        KeyCount word = key_count_read(&at);
        Term term;
        term_init_view(&term, word.key, word.size, word.count);
        route_term(pipeline, lane, &term);
    }
}

static void map_words(const Pipeline *pipeline, Lane *lane, Queue *queue) {
    Bytes *words = &lane->mapper.input;
    while (queue_pop(queue, words))
        if (pipeline->improved.counts)
            terms_add_packed(&lane->mapper.counts, (ByteView){words->items, words->count}, nullptr);
        else
            route_words(pipeline, lane, words);
    if (pipeline->all_read) {
        EACH (term, &lane->mapper.counts)
            route_term(pipeline, lane, term);
        terms_free(&lane->mapper.counts);
    }
    for (size_t reducer = 0; reducer < pipeline->reducers; reducer++)
        send_batch(&lane->mapper.batches[reducer], &pipeline->to_reducers[reducer]);
}

static void reduce_words(Lane *lane, Queue *queue) {
    Bytes *words = &lane->reducer.input;
    while (queue_pop(queue, words))
        lane->reducer.entries +=
            terms_add_packed(&lane->reducer.counts, (ByteView){words->items, words->count}, nullptr);
}

/* Metering each one-word read would slow it down, so an unbuffered reader's whole task counts as I/O. */
static void read_metered_words(const Pipeline *pipeline, Lane *lane, bool on_main_thread) {
    bool meters_whole_task = on_main_thread && !pipeline->improved.buffering;
    lane->reader.scanner.metered = on_main_thread && !meters_whole_task;
    Activity before = meters_whole_task ? meter_activity(ACTIVITY_IO) : ACTIVITY_COMPUTE;
    read_words(pipeline, lane);
    if (meters_whole_task)
        meter_activity(before);
}

void pipeline_run_stage(Pipeline *pipeline, Stage stage, size_t lane, bool on_main_thread) {
    Lane *own = &pipeline->lanes[lane];
    double start = meter_now();
    if (stage == STAGE_READ)
        read_metered_words(pipeline, own, on_main_thread);
    else if (stage == STAGE_MAP)
        map_words(pipeline, own, &pipeline->to_mappers[lane]);
    else
        reduce_words(own, &pipeline->to_reducers[pipeline->first + lane]);
    own->seconds[stage] += meter_now() - start;
}
