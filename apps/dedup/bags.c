#include "apps/dedup/bags.h"

#include "harness/util/scope.h"

#include <math.h>

static void add_bag(Bags *bags, size_t document, const Bag *bag) {
    size_t start = bags->entries.count;
    RESERVE_PAGES(&bags->entries, bag->ids.count);
    EACH (id, &bag->ids) {
        uint64_t count = bag->counts.items[*id];
        for (; count > UINT32_MAX; count -= UINT32_MAX) {
            RESERVE_PAGES(&bags->entries, bag->ids.count + 1);
            bags->entries.items[bags->entries.count++] = (BagEntry){*id, UINT32_MAX};
        }
        bags->entries.items[bags->entries.count++] = (BagEntry){*id, (uint32_t)count};
    }
    PUSH(&bags->ranges, {document, start, bags->entries.count});
}

/* The vocabulary of prose grows about as the square root of its length. */
static double estimate_distinct_words(double bytes) {
    enum { BYTES_PER_WORD = 8, WORDS_PER_ROOT = 25 };
    return fmin(bytes / BYTES_PER_WORD, WORDS_PER_ROOT * sqrt(bytes));
}

/* Avoids the copies and page faults of growth, which are significant for a small partition. */
static void reserve_bag_capacity(const DocumentRanges *ranges, Bags *bags, TermTable *words) {
    enum { MAX_ENTRIES = 1 << 26, MAX_WORDS = 1 << 17 };
    double bytes = 0, entries = 0;
    EACH (range, ranges) {
        bytes += (double)(range->end - range->start);
        entries += estimate_distinct_words((double)(range->end - range->start));
    }
    RESERVE_PAGES(&bags->entries, (size_t)fmin(entries, MAX_ENTRIES));
    terms_reserve(words, (size_t)fmin(estimate_distinct_words(bytes), MAX_WORDS));
}

Status bags_read(Bags *bags, Scanner *scanner, const DocumentRanges *ranges, TermTable *words) {
    reserve_bag_capacity(ranges, bags, words);
    AUTO(bag_free) Bag bag = {};
    EACH (range, ranges) {
        TRY(scanner_read_bag(scanner, *range, words, &bag));
        add_bag(bags, range->document, &bag);
    }
    return STATUS_OK;
}

void bags_free(Bags *bags) {
    free(bags->ranges.items);
    free(bags->entries.items);
    *bags = (Bags){};
}
