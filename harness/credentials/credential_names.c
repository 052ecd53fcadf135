#include "harness/credentials/credential_names.h"

#include "harness/util/scope.h"
#include "harness/util/text.h"

#include <ctype.h>
#include <string.h>

static constexpr size_t MAX_NAME_LENGTH = 128;
static const char DIGITS[] = "0123456789";

/* Each list has a space before and after every word. */
static const char PASSWORD_SUFFIXES[] =
    " password passwd passphrase secret apikey apikeys accesskey secretkey sshpass dbpass ";
static const char TOKEN_WORDS[] = " pass pw pwd passwords secrets credential credentials creds authorization "
                                  "bearer cookie jwt ";
static const char AMBIGUOUS_WORDS[] = " key auth pat sig signature sas license ";
static const char KEY_QUALIFIERS[] =
    " api access secret private auth license licence account encryption signing "
    "session client master app subscription shared service admin ";
/* --api-keys, but not --shared-keys */
static const char PLURAL_QUALIFIERS[] = " api access secret auth ";
/* --max-token, --no-password, --two-pass */
static const char ORDINARY_QUALIFIERS[] =
    " no ask use prompt max min num per eos bos pad unk sep cls mask start "
    "end stop first second last single two multi low high band ";
/* --password-file, --token-count */
static const char DESCRIPTIVE_WORDS[] = " file path dir directory stdin env name count limit length len size "
                                        "type mode method policy pattern url uri timeout ttl prompt ";
static const char ORDINARY_VALUES[] = " true false yes no on off none null auto ";

static bool is_listed(const char *list, const char *word) {
    size_t length = strlen(word);
    for (const char *found = list; length && (found = strstr(found, word)); found++)
        if (found[-1] == ' ' && found[length] == ' ')
            return true;
    return false;
}

/* PGPASSWORD, -Dpassword */
static bool has_listed_suffix(const char *list, const char *word) {
    size_t length = strlen(word);
    for (const char *suffix = list + 1; *suffix; suffix += strcspn(suffix, " ") + 1) {
        size_t suffix_length = strcspn(suffix, " ");
        if (suffix_length <= length && memcmp(word + length - suffix_length, suffix, suffix_length) == 0)
            return true;
    }
    return false;
}

static NameClass classify_word(const char *previous, const char *word) {
    if (has_listed_suffix(PASSWORD_SUFFIXES, word))
        return NAME_PASSWORD;
    if (text_ends_with(word, "token") || is_listed(TOKEN_WORDS, word) ||
        (text_equals(word, "key") && is_listed(KEY_QUALIFIERS, previous)))
        return NAME_TOKEN;
    if (is_listed(" keys tokens ", word) && is_listed(PLURAL_QUALIFIERS, previous))
        return NAME_TOKEN;
    return is_listed(AMBIGUOUS_WORDS, word) ? NAME_AMBIGUOUS : NAME_ORDINARY;
}

NameClass credential_classify_name(const char *name, size_t length) {
    if (length > MAX_NAME_LENGTH) {
        name += length - MAX_NAME_LENGTH;
        length = MAX_NAME_LENGTH;
    }
    /* The name's words in lower case, split at every other character and at camelCase. */
    char words[2 * MAX_NAME_LENGTH + 1], *end = words, *state;
    for (const unsigned char *at = (const unsigned char *)name; (const char *)at < name + length; at++) {
        if (end > words && isupper(*at) && islower(at[-1]))
            *end++ = ' ';
        *end++ = (char)(isalpha(*at) ? tolower(*at) : ' ');
    }
    *end = '\0';
    NameClass class = NAME_ORDINARY;
    const char *previous = "";
    for (const char *word = strtok_r(words, " ", &state); word; word = strtok_r(nullptr, " ", &state)) {
        /* `token` names a credential as the last word, and often something else before it. */
        if (class == NAME_TOKEN && !text_equals(word, "value") && !text_equals(previous, "key"))
            class = NAME_AMBIGUOUS;
        if (is_listed(DESCRIPTIVE_WORDS, word))
            class = NAME_ORDINARY;
        NameClass own = classify_word(previous, word);
        if (own && is_listed(ORDINARY_QUALIFIERS, previous))
            own = NAME_AMBIGUOUS;
        if (own > class)
            class = own;
        previous = word;
    }
    return class;
}

/* The longest run of letters and digits; with `mixed`, only of those that hold both. */
static size_t find_longest_run(const char *text, size_t length, bool mixed) {
    size_t longest = 0, letter_count = 0, digit_count = 0;
    for (size_t i = 0; i < length; i++) {
        bool continues = isalnum((unsigned char)text[i]);
        letter_count = continues ? letter_count + !!isalpha((unsigned char)text[i]) : 0;
        digit_count = continues ? digit_count + !!isdigit((unsigned char)text[i]) : 0;
        if ((!mixed || (letter_count && digit_count)) && letter_count + digit_count > longest)
            longest = letter_count + digit_count;
    }
    return longest;
}

/* $NAME or ${NAME}, which a shell replaces. */
static bool is_variable_reference(const char *value) {
    return value[0] == '$' && (isupper((unsigned char)value[1]) || value[1] == '{') &&
           !value[1 + strspn(value + 1, "{}_ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789")];
}

/* Base64 may start with a slash too, but has no dot. */
static bool is_path(const char *value) {
    return text_starts_with(value, "./") || text_starts_with(value, "~/") ||
           (*value == '/' && (strchr(value, '.') || find_longest_run(value, strlen(value), true) < 8));
}

bool credential_accepts_value(NameClass class, const char *value, size_t length) {
    if (!class || !length)
        return false;
    AUTO_FREE char *copy = text_format("%.*s", (int)length, value);
    bool ordinary = is_variable_reference(copy) || (class < NAME_PASSWORD && is_path(copy)) ||
                    (class == NAME_TOKEN && length <= 3 && !copy[strspn(copy, DIGITS)]) ||
                    (class == NAME_AMBIGUOUS && (length < 10 || find_longest_run(copy, length, true) < 8));
    for (char *at = copy; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    ordinary = ordinary || (!strchr(copy, ' ') && is_listed(ORDINARY_VALUES, copy));
    return !ordinary;
}

bool credential_has_token_format(const char *word, size_t length) {
    constexpr size_t MIN_TOKEN_LENGTH = 20;
    /* A prefix that ordinary names also have needs a long run of letters and digits. */
    static const struct {
        const char *prefix;
        size_t min_run;
    } FORMATS[] = {{"ghp_", 0},    {"gho_", 0},     {"ghs_", 0},  {"ghu_", 0}, {"github_pat_", 0},
                   {"glpat-", 0},  {"xoxb-", 0},    {"xoxp-", 0}, {"AIza", 0}, {"sk_live_", 0},
                   {"sk-ant-", 0}, {"sk-proj-", 0}, {"sk-", 20},  {"hf_", 20}, {"npm_", 20},
                   {"AKIA", 20},   {"eyJ", 20}};
    for (size_t i = 0; i < COUNT_OF(FORMATS) && length >= MIN_TOKEN_LENGTH; i++)
        if (text_starts_with(word, FORMATS[i].prefix) &&
            find_longest_run(word, length, false) >= FORMATS[i].min_run)
            return true;
    return false;
}
