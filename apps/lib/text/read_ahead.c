#include "apps/lib/text/read_ahead.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

/* The kernel reads ahead within a larger file by itself. */
enum { CHECK_INTERVAL = 64, DOCUMENTS_AHEAD = 4 * CHECK_INTERVAL, FIRST_BYTES = 64 << 10 };

static long count_blocks_read(void) {
    struct rusage usage;
    return getrusage(RUSAGE_THREAD, &usage) == 0 ? usage.ru_inblock : 0;
}

/* Best effort: the scanner reports a file that cannot be opened. */
static void prefetch_document(const Corpus *corpus, size_t document) {
    int file = openat(corpus->directory, corpus->items[document].name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return;
    posix_fadvise(file, 0, FIRST_BYTES, POSIX_FADV_WILLNEED);
    close(file);
}

void read_ahead_prefetch_documents(ReadAhead *ahead, const Corpus *corpus, size_t document) {
    if (document < ahead->next_check)
        return;
    long blocks = count_blocks_read();
    if (ahead->next_check && blocks > ahead->blocks_read) {
        size_t next = ahead->prefetched_end > document ? ahead->prefetched_end : document;
        for (; next < document + DOCUMENTS_AHEAD && next < corpus->count; next++)
            prefetch_document(corpus, next);
        ahead->prefetched_end = next;
    }
    ahead->blocks_read = blocks;
    ahead->next_check = document + CHECK_INTERVAL;
}
