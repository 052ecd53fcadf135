/* The readers, mappers and reducers of one rank's MapReduce pipeline. Any thread may run any of them, but
 * only one thread at a time runs each. */
#pragma once

#include "apps/schemes/queue.h"
#include "apps/text/job.h"

/* What the MapReduce report proposes. */
typedef struct {
    bool batching;  /* queues are locked once for many words */
    bool buffering; /* files are read in blocks, not word by word */
    bool overlap;   /* the stages run at the same time */
    bool counts;    /* mappers send each word once, with its count */
} Improvements;

typedef enum { STAGE_READ, STAGE_MAP, STAGE_REDUCE, STAGE_COUNT } Stage;

/* One reader, one mapper and one reducer. They share an index and nothing else, not even a cache line. */
typedef struct {
    struct {
        alignas(64) Scanner scanner;
        DocumentRanges ranges;
        size_t next_range;
        Bytes batch;
    } reader;
    struct {
        alignas(64) Bytes input;
        Bytes *batches; /* one for each reducer of each rank */
        TermTable counts;
    } mapper;
    struct {
        alignas(64) Bytes input;
        TermTable counts;
        uint64_t entries; /* that went through its queue */
    } reducer;
    alignas(64) double seconds[STAGE_COUNT];
} Lane;

typedef struct {
    const TextJob *job;
    Improvements improved;
    size_t width;    /* lanes on each rank */
    size_t reducers; /* on all ranks */
    size_t first;    /* this rank's first reducer */
    Lane *lanes;
    SavedError *read_errors; /* one for each lane */
    Queue *to_mappers;
    Queue *to_reducers; /* those of other ranks are the communication buffers */

    uint64_t read_limit; /* the bytes that a reader takes in one task */
    bool all_read;       /* mappers then flush their combined counts */
} Pipeline;

Pipeline pipeline_create(const TextJob *job, size_t width, Improvements improved);
void pipeline_free(Pipeline *pipeline);

/* A reader reads up to the limit; a mapper or reducer works until its queue is empty. */
void pipeline_run_stage(Pipeline *pipeline, Stage stage, size_t lane, bool on_main_thread);
