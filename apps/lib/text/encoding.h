/* UTF-16 and UTF-32 without a byte-order mark are often valid UTF-8, in which each letter is a word. */
#pragma once

#include <stddef.h>

/* How much of a file's start is examined. */
enum { ENCODING_SAMPLE_BYTES = 256 };

/* The iconv name of the UTF-16 or UTF-32 form that a file with this start is in, or nullptr.
 * detect_wide_encoding in text_corpus.py is the same rule. */
const char *encoding_detect_wide(const char *start, size_t size);
