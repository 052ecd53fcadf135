/* Text that may be in any encoding, such as a file name. */
#pragma once

#include "harness/util/text.h"

/* A copy of `text`. Unless it is valid UTF-8, each byte above 127 becomes \xNN, as it does in a stored run.
 */
char *text_escape_invalid_utf8(const char *text) NEVER_NULL;
