#include "apps/dedup/stemmer.h"

#include <limits.h>

#if HAVE_STEMMER
#include <libstemmer.h>

Stemmer stemmer_create(const TermTable *stopwords) {
    Stemmer stemmer = {stopwords, sb_stemmer_new("porter", "UTF_8")};
    if (!stemmer.porter)
        memory_fail_allocation(sizeof stemmer);
    return stemmer;
}

void stemmer_free(Stemmer *stemmer) {
    sb_stemmer_delete(stemmer->porter);
}

ByteView stemmer_stem_word(const Stemmer *stemmer, const char *word, size_t size) {
    if (terms_find(stemmer->stopwords, word, size) != TERM_ABSENT)
        return (ByteView){"", 0};
    if (size > INT_MAX / 2) /* beyond the library's sizes */
        return (ByteView){word, size};
    const sb_symbol *stem = sb_stemmer_stem(stemmer->porter, (const sb_symbol *)word, (int)size);
    if (!stem)
        memory_fail_allocation(size);
    return (ByteView){stem, (size_t)sb_stemmer_length(stemmer->porter)};
}
#endif
