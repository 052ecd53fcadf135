/* Measures, wraps and shortens UTF-8 text by its width in terminal columns. */
#pragma once

#include "harness/util/text.h"

#include <stdint.h>

typedef int32_t CodePoint;

/* Reads one character and advances *text, which must not be at its end. Returns U+FFFD for invalid UTF-8,
 * and a space for a control character. */
CodePoint text_read_code_point(const char **text);
size_t text_measure_width(const char *text);
/* A copy in which line feeds replace spaces, so that lines stay within `width` where words allow. */
char *text_wrap(const char *text, size_t width) NEVER_NULL;
/* A copy of at most `width` columns, with an ellipsis for the middle of a longer `text`. */
char *text_shorten(const char *text, size_t width) NEVER_NULL;
