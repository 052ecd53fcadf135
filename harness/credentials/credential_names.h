/* Decides from a name and its value whether the value is a credential (docs/credentials.md). */
#pragma once

#include <stddef.h>

/* In ascending order of how many values are credentials. */
typedef enum {
    NAME_ORDINARY,
    NAME_AMBIGUOUS, /* `key`: a value that looks random */
    NAME_TOKEN,     /* `token`: any but a small number or a path */
    NAME_PASSWORD,  /* `password`: any but a Boolean */
} NameClass;

/* `name` is an option, a variable or a header, such as --api-key, HF_TOKEN or accessToken. */
NameClass credential_classify_name(const char *name, size_t length);
bool credential_accepts_value(NameClass class, const char *value, size_t length);
/* Whether the word has the prefix and length of a well-known service's token. */
bool credential_has_token_format(const char *word, size_t length);
