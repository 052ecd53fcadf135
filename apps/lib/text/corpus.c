#include "apps/lib/text/corpus.h"

#include "apps/lib/text/listing.h"
#include "harness/meter.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"

#include <fcntl.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

/* Opening a file takes about as long as counting this many bytes. */
enum { WORK_PER_FILE = 1024 };

char *corpus_format_path(const Corpus *corpus, size_t document) {
    return text_format("%s%s", corpus->prefix, corpus->items[document].name);
}

/* Reads the file sizes of this rank's partition of the documents. */
static Status read_file_sizes(MPI_Comm comm, Corpus *corpus, Bytes *sizes) {
    const char *directory = *corpus->prefix ? corpus->prefix : ".";
    corpus->directory = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (corpus->directory < 0)
        return FAILURE_ERRNO(STATUS_BAD_INPUT, "cannot read %s", directory);
    uint64_t rank = (uint64_t)exchange_get_rank(comm), ranks = (uint64_t)exchange_get_size(comm);
    for (size_t i = partition_get_start(corpus->count, rank, ranks);
         i < partition_get_start(corpus->count, rank + 1, ranks); i++) {
        struct stat metadata;
        if (fstatat(corpus->directory, corpus->items[i].name, &metadata, 0) != 0)
            return FAILURE_ERRNO(STATUS_BAD_INPUT, "cannot read %s%s", corpus->prefix, corpus->items[i].name);
        bytes_append(sizes, &(uint64_t){(uint64_t)metadata.st_size}, sizeof(uint64_t));
    }
    return STATUS_OK;
}

static void gather_file_sizes(MPI_Comm comm, Corpus *corpus, ByteView local) {
    ReceiveBuffer all = exchange_gather_all(comm, local);
    uint64_t *work = corpus->work_before = memory_allocate(corpus->count + 1, sizeof *work);
    for (size_t i = 0; i < corpus->count; i++) {
        uint64_t size = corpus->items[i].size = ((const uint64_t *)all.data)[i];
        corpus->bytes += size;
        work[i + 1] = work[i] + size + WORK_PER_FILE;
    }
    receive_buffer_free(&all);
}

static Status open_corpus(MPI_Comm comm, const char *input, Corpus *corpus) {
    Bytes decoded = {};
    if (corpus->encoding) /* rejects an unknown name even if no file needs it */
        TRY(exchange_agree_on_status(comm, text_decode(input, corpus->encoding, "", 0, &decoded)));
    TRY(corpus_list_documents(comm, input, corpus));
    AUTO_FREE Bytes sizes = {};
    TRY(exchange_agree_on_status(comm, read_file_sizes(comm, corpus, &sizes)));
    gather_file_sizes(comm, corpus, (ByteView){sizes.items, sizes.count});
    return STATUS_OK;
}

Status corpus_open(MPI_Comm comm, const char *input, const char *encoding, Corpus *corpus) {
    bool is_utf8 = !encoding || strcasecmp(encoding, "UTF-8") == 0 || strcasecmp(encoding, "UTF8") == 0;
    *corpus = (Corpus){.encoding = is_utf8 ? nullptr : encoding, .directory = -1};
    Activity before = meter_activity(ACTIVITY_IO);
    Status status = open_corpus(comm, input, corpus);
    meter_activity(before);
    if (status)
        corpus_close(corpus);
    return status;
}

void corpus_close(Corpus *corpus) {
    if (corpus->prefix && corpus->directory >= 0)
        close(corpus->directory);
    free(corpus->items);
    free(corpus->prefix);
    free(corpus->names);
    free(corpus->work_before);
    *corpus = (Corpus){.directory = -1};
}

static uint64_t get_work_start(const Corpus *corpus, int worker, int workers) {
    return partition_get_start(corpus->work_before[corpus->count], (uint64_t)worker, (uint64_t)workers);
}

/* The document that contains the offset `work`, or the document count if `work` is the total. */
static size_t find_document(const Corpus *corpus, uint64_t work) {
    size_t low = 0, high = corpus->count + 1;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(corpus->work_before[middle] <= work ? &low : &high) = middle;
    }
    return low;
}

size_t corpus_find_first_document(const Corpus *corpus, int worker, int workers) {
    uint64_t work = get_work_start(corpus, worker, workers);
    size_t document = find_document(corpus, work);
    const uint64_t *bounds = &corpus->work_before[document];
    return document + (document < corpus->count && work - bounds[0] > bounds[1] - work);
}

static uint64_t get_document_offset(const Corpus *corpus, size_t document, uint64_t work) {
    uint64_t first = corpus->work_before[document] + WORK_PER_FILE, size = corpus->items[document].size;
    return work < first ? 0 : work - first < size ? work - first : size;
}

DocumentRanges corpus_list_document_ranges(const Corpus *corpus, size_t first, size_t end) {
    DocumentRanges ranges = {};
    for (size_t document = first; document < end; document++)
        PUSH(&ranges, corpus_get_document_range(corpus, document));
    return ranges;
}

DocumentRanges corpus_get_partition(const Corpus *corpus, int worker, int workers) {
    uint64_t from = get_work_start(corpus, worker, workers), to = get_work_start(corpus, worker + 1, workers);
    if (corpus->encoding) {
        from = corpus->work_before[corpus_find_first_document(corpus, worker, workers)];
        to = corpus->work_before[corpus_find_first_document(corpus, worker + 1, workers)];
    }
    DocumentRanges ranges = {};
    for (size_t i = find_document(corpus, from); i < corpus->count && corpus->work_before[i] < to; i++) {
        DocumentRange range = {i, get_document_offset(corpus, i, from), get_document_offset(corpus, i, to)};
        if (range.start < range.end)
            PUSH(&ranges, range);
    }
    return ranges;
}
