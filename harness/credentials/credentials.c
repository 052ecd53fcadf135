#include "harness/credentials/credentials.h"

#include "harness/credentials/credential_names.h"
#include "harness/credentials/user_key.h"
#include "harness/util/scope.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define MARKER_PREFIX "[redacted"
#define WHITESPACE " \t\r\n"
#define QUOTES "\"'"

/* A shorter value is replaced only as a whole word. A fragment is what truncation or a line break leaves. */
static constexpr size_t MIN_EMBEDDED_LENGTH = 5;
static constexpr size_t MIN_FRAGMENT_LENGTH = 12;

typedef struct {
    const char *text;
    bool is_argument;            /* one argument, so that white space may be part of a value */
    const char *password_option; /* the short option of a client program that was named earlier, or nullptr */
    bool expects_oracle_login;   /* an Oracle client or JDBC URL was named earlier */
    bool *mask;                  /* for each byte, whether it is redacted; nullptr while none is */
} Scanner;

static bool is_one_of(char character, const char *set) {
    return character && strchr(set, character);
}

static size_t get_name_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || is_one_of(text[length], "_-."))
        length++;
    return length;
}

static bool is_word(const char *text, size_t length, const char *word) {
    return strlen(word) == length && strncmp(text, word, length) == 0;
}

static void mask_range(Scanner *scanner, const char *start, size_t length) {
    if (!length || text_starts_with(start, MARKER_PREFIX))
        return;
    if (!scanner->mask)
        scanner->mask = memory_allocate(strlen(scanner->text) + 1, sizeof *scanner->mask);
    memset(scanner->mask + (start - scanner->text), true, length);
}

/* `start` follows "://", or is at USER:PASSWORD@HOST without a scheme. */
static void scan_user_info(Scanner *scanner, const char *start, bool has_scheme) {
    size_t user_length = strcspn(start, ":/[" WHITESPACE QUOTES);
    const char *password = start + user_length + 1, *at = memchr(start, '@', user_length);
    if (start[user_length] != ':') {
        if (at && credential_accepts_value(NAME_AMBIGUOUS, start, (size_t)(at - start)))
            mask_range(scanner, start, (size_t)(at - start));
        return;
    }
    size_t digit_count = strspn(password, "0123456789");
    bool is_port = digit_count && is_one_of(password[digit_count], "/,;?");
    at = password + strcspn(password, has_scheme ? "@" WHITESPACE : "@:/," WHITESPACE);
    if (is_port || *at != '@' || text_starts_with(at, "@sha256:"))
        return;
    at = memrchr(at, '@', strcspn(at, "/,;?" WHITESPACE));
    if ((has_scheme || at - password > 3) &&
        credential_accepts_value(NAME_PASSWORD, password, (size_t)(at - password)))
        mask_range(scanner, password, (size_t)(at - password));
}

/* `user` is at USER/PASSWORD@DATABASE. Without an Oracle client that may be OWNER/REPOSITORY@TAG. */
static void scan_oracle_login(Scanner *scanner, const char *user, size_t user_length) {
    const char *password = user + user_length + 1;
    size_t length = strcspn(password, "@/:" WHITESPACE);
    bool is_in_path = user > scanner->text && user[-1] == '/';
    if (password[length] == '@' && !is_in_path && !text_starts_with(password + length, "@sha256:") &&
        credential_accepts_value(scanner->expects_oracle_login ? NAME_PASSWORD : NAME_AMBIGUOUS, password,
                                 length))
        mask_range(scanner, password, length);
}

/* The rest of a webhook's URL is its credential. */
static void scan_webhook(Scanner *scanner, const char *host) {
    static const char *const PREFIXES[] = {"hooks.slack.com/services/", "hooks.slack.com/triggers/",
                                           "hooks.slack.com/workflows/", "discord.com/api/webhooks/"};
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++)
        if (text_starts_with(host, PREFIXES[i]))
            mask_range(scanner, host + strlen(PREFIXES[i]),
                       strcspn(host + strlen(PREFIXES[i]), ";" WHITESPACE QUOTES));
}

/* `arguments` follows echo or printf, as in `echo X | docker login --password-stdin`. */
static void scan_piped_password(Scanner *scanner, const char *arguments) {
    static const char *const OPTIONS[] = {"password-stdin", "token-stdin", "--with-token", "passwd --stdin"};
    const char *start = arguments + strspn(arguments, " "), *end = start;
    if (text_starts_with(start, "-n "))
        start = end = start + strlen("-n ");
    for (char quote = 0; *end && (quote || !is_one_of(*end, "|;&\n")); end++)
        quote = (char)(*end == quote ? 0 : !quote && is_one_of(*end, QUOTES) ? *end : quote);
    bool is_password = false;
    for (size_t i = 0; i < COUNT_OF(OPTIONS) && *end == '|'; i++)
        is_password |= memmem(end, strcspn(end, ";&\n"), OPTIONS[i], strlen(OPTIONS[i])) != nullptr;
    while (end > start && end[-1] == ' ')
        end--;
    if (end - start >= 2 && is_one_of(*start, QUOTES) && end[-1] == *start) {
        start++;
        end--;
    }
    if (is_password && credential_accepts_value(NAME_PASSWORD, start, (size_t)(end - start)))
        mask_range(scanner, start, (size_t)(end - start));
}

/* A shell writes an apostrophe within apostrophes as '\'' or '"'"'. */
static size_t get_escape_length(const char *text) {
    return text_starts_with(text, "'\\''") ? 4 : text_starts_with(text, "'\"'\"'") ? 5 : 0;
}

static size_t get_quoted_length(const char *value, const char *quote, size_t quote_length) {
    const char *end = value;
    while (*end && (get_escape_length(end) || strncmp(end, quote, quote_length) != 0))
        end += get_escape_length(end) ? get_escape_length(end) : *end == '\\' && end[1] ? 2 : 1;
    return (size_t)(end - value);
}

/* Of a value inside a list, a query string or a shell command. */
static size_t get_unquoted_length(const char *value, bool ends_at_space) {
    const char *end = value;
    for (; *end && !is_one_of(*end, ends_at_space ? ";" WHITESPACE : ";\n"); end++) {
        if (ends_at_space && *end == '\\' && end[1])
            end++;
        else if ((is_one_of(*end, "&,") && end[1 + get_name_length(end + 1)] == '=') ||
                 (ends_at_space && is_one_of(*end, QUOTES) && !isalnum((unsigned char)end[1])))
            break;
    }
    return (size_t)(end - value);
}

/* "Bearer " before a header's token stays readable. */
static size_t get_scheme_length(const char *value) {
    static const char *const SCHEMES[] = {"Bearer ", "Basic ", "Token ", "Negotiate "};
    for (size_t i = 0; i < COUNT_OF(SCHEMES); i++)
        if (strncasecmp(value, SCHEMES[i], strlen(SCHEMES[i])) == 0)
            return strlen(SCHEMES[i]);
    return 0;
}

static NameClass classify_name(const Scanner *scanner, const char *name, size_t length) {
    return scanner->password_option && is_word(name, length, scanner->password_option)
               ? NAME_PASSWORD
               : credential_classify_name(name, length);
}

/* These take USER:PASSWORD. */
static bool is_login_option(const char *name, size_t length) {
    return is_word(name, length, "-u") || is_word(name, length, "--user") ||
           is_word(name, length, "--proxy-user") || is_word(name, length, "--auth");
}

static void mask_value(Scanner *scanner, const char *name, size_t name_length, const char *value,
                       size_t length) {
    NameClass class = classify_name(scanner, name, name_length);
    size_t skipped = get_scheme_length(value);
    const char *colon = memchr(value, ':', length);
    if (is_login_option(name, name_length) && colon && isalpha((unsigned char)*value) && colon[1] != '/') {
        class = NAME_PASSWORD;
        skipped = (size_t)(colon + 1 - value);
    }
    if (skipped < length && credential_accepts_value(class, value + skipped, length - skipped))
        mask_range(scanner, value + skipped, length - skipped);
}

static bool is_option(const char *word) {
    return text_starts_with(word, "--") || (*word == '-' && get_name_length(word) == 2);
}

/* Skips spaces, tabs and a shell's line continuations. */
static const char *skip_blanks(const char *text) {
    for (text += strspn(text, " \t"); text_starts_with(text, "\\\n");)
        text += 2 + strspn(text + 2, " \t");
    return text;
}

/* After --mca or --set, a name and its value are separate words. `end` is the end of the word before the
 * name. */
static bool introduces_name(const char *text, const char *end) {
    const char *start = end;
    while (start > text && isalpha((unsigned char)start[-1]))
        start--;
    return is_word(start, (size_t)(end - start), "set") ||
           (end - start >= 3 && text_starts_with(end - 3, "mca"));
}

/* The start of the value after NAME=, "NAME":, ['NAME']= or --NAME and a space; or nullptr. */
static const char *find_value(const Scanner *scanner, const char *name, size_t length) {
    const char *end = name + length, *separator = end + strspn(end, "\\" QUOTES);
    bool is_quoted = separator > end;
    separator = skip_blanks(separator + (is_quoted && *separator == ']'));
    const char *value = *separator ? separator + 1 + strspn(separator + 1, " ") : separator;
    if (*separator == '=')
        return separator == end ? separator + 1 : value;
    /* Not HOST:SLOTS, a URL, or a list of paths. */
    if (*separator == ':') {
        size_t digit_count = strspn(value, "0123456789");
        bool is_count = digit_count && !isalnum((unsigned char)value[digit_count]);
        bool is_path = *value == '/' || (name > scanner->text + 1 && name[-1] == '/');
        return is_quoted || value > separator + 1 || (!is_count && !is_path) ? value : nullptr;
    }
    bool is_introduced = name > scanner->text && name[-1] == ' ' && introduces_name(scanner->text, name - 1);
    return *end == ' ' && (*name == '-' || is_introduced) && !is_option(separator) ? separator : nullptr;
}

static void scan_named_value(Scanner *scanner, const char *name, size_t name_length) {
    const char *value = find_value(scanner, name, name_length);
    if (!value || (!classify_name(scanner, name, name_length) && !is_login_option(name, name_length)))
        return;
    bool ends_at_space = !scanner->is_argument || name[name_length] == ' ' ||
                         memchr(scanner->text, ' ', (size_t)(name - scanner->text));
    size_t quote_length = *value == '\\' && is_one_of(value[1], QUOTES) ? 2 : is_one_of(*value, QUOTES),
           scheme_length = get_scheme_length(value);
    if (name == scanner->text && !ends_at_space)
        mask_value(scanner, name, name_length, value, strlen(value));
    else if (quote_length)
        mask_value(scanner, name, name_length, value + quote_length,
                   get_quoted_length(value + quote_length, value, quote_length));
    else
        mask_value(scanner, name, name_length, value,
                   scheme_length + get_unquoted_length(value + scheme_length, ends_at_space));
}

/* Elsewhere -p is more often a number of processes. */
static void scan_client_program(Scanner *scanner, const char *name, size_t length) {
    static const struct {
        const char *program, *option;
    } CLIENTS[] = {{"mysql", "-p"},   {"mysqldump", "-p"}, {"mariadb", "-p"},  {"mongosh", "-p"},
                   {"sshpass", "-p"}, {"redis-cli", "-a"}, {"ipmitool", "-P"}, {"sqlcmd", "-P"}};
    if (scanner->password_option && text_starts_with(name, scanner->password_option))
        mask_range(scanner, name + 2,
                   scanner->is_argument && name == scanner->text ? strlen(name + 2)
                                                                 : strcspn(name + 2, WHITESPACE));
    scanner->expects_oracle_login |= text_starts_with(name, "jdbc:oracle:") ||
                                     is_word(name, length, "sqlplus") || is_word(name, length, "sqlldr") ||
                                     is_word(name, length, "expdp") || is_word(name, length, "impdp");
    for (size_t i = 0; i < COUNT_OF(CLIENTS); i++)
        if (is_word(name, length, CLIENTS[i].program) && (!name[length] || name[length] == ' '))
            scanner->password_option = CLIENTS[i].option;
}

static void scan_private_key(Scanner *scanner) {
    static const char LABEL[] = "PRIVATE KEY-----";
    for (const char *at = scanner->text; (at = strstr(at, "-----BEGIN")) && (at = strstr(at, LABEL));) {
        at += strlen(LABEL);
        const char *end = strstr(at, "-----END");
        mask_range(scanner, at, end ? (size_t)(end - at) : strlen(at));
    }
}

static void scan_text(Scanner *scanner) {
    scan_private_key(scanner);
    for (const char *name = scanner->text; *name;) {
        size_t length = get_name_length(name);
        if (!length || (scanner->mask && scanner->mask[name - scanner->text])) {
            name++;
            continue;
        }
        const char *end = name + length;
        if (credential_has_token_format(name, length))
            mask_range(scanner, name, length);
        if (is_word(name, length, "Bearer") && *end == ' ')
            mask_range(scanner, end + 1, get_unquoted_length(end + 1, true));
        if (text_starts_with(end, "://"))
            scan_user_info(scanner, end + strlen("://"), true);
        else if (*end == ':' && (name == scanner->text || name[-1] != '['))
            scan_user_info(scanner, name, false);
        if (*end == '/') {
            scan_oracle_login(scanner, name, length);
            scan_webhook(scanner, name);
        }
        if (*end == '>' && name > scanner->text && name[-1] == '<' &&
            text_starts_with(end + strcspn(end, "<"), "</"))
            mask_value(scanner, name, length, end + 1, strcspn(end + 1, "<"));
        if (*end == ' ' && (is_word(name, length, "echo") || is_word(name, length, "printf")))
            scan_piped_password(scanner, end);
        scan_named_value(scanner, name, length);
        scan_client_program(scanner, name, length);
        name = end;
    }
}

/* Frees the scanner's mask. */
static char *replace_masked_ranges(Scanner *scanner, bool with_digest, Strings *found) {
    if (!scanner->mask)
        return text_copy(scanner->text);
    Bytes result = {};
    for (size_t i = 0; scanner->text[i];) {
        size_t start = i;
        while (scanner->mask[i])
            i++;
        if (i == start) {
            PUSH(&result, scanner->text[i++]);
            continue;
        }
        if (found)
            strings_addf(found, "%.*s", (int)(i - start), scanner->text + start);
        char marker[32] = REDACTED_MARKER;
        if (with_digest)
            snprintf(marker, sizeof marker, MARKER_PREFIX ":%08" PRIx32 "]",
                     (uint32_t)user_key_compute_digest(scanner->text + start, i - start));
        bytes_append(&result, marker, strlen(marker));
    }
    PUSH(&result, '\0');
    free(scanner->mask);
    scanner->mask = nullptr;
    return result.items;
}

/* sh -c, bash -lc, python -c */
static bool is_script_option(const char *option) {
    return option[0] == '-' && option[1] != '-' && strlen(option) <= 4 && text_ends_with(option, "c");
}

Strings credentials_redact_words(const Strings *words, Strings *found) {
    Strings redacted = {};
    Scanner scanner = {};
    for (size_t i = 0; i < words->count; i++) {
        const char *previous = i ? words->items[i - 1] : "";
        size_t previous_length = get_name_length(previous);
        scanner.text = words->items[i];
        scanner.is_argument = !is_script_option(previous);
        bool takes_value = *previous == '-' ||
                           (i > 1 && introduces_name(words->items[i - 2], strchr(words->items[i - 2], '\0')));
        if (takes_value && !previous[previous_length] && !is_option(scanner.text))
            mask_value(&scanner, previous, previous_length, scanner.text, strlen(scanner.text));
        scan_text(&scanner);
        AUTO_FREE char *word = replace_masked_ranges(&scanner, false, found);
        strings_add(&redacted, word);
    }
    return redacted;
}

char *credentials_redact_setting(const char *setting, Strings *found) {
    Scanner scanner = {.text = setting, .is_argument = true};
    scan_text(&scanner);
    return replace_masked_ranges(&scanner, true, found);
}

char *credentials_redact_line(const char *line) {
    Scanner scanner = {.text = line};
    scan_text(&scanner);
    return replace_masked_ranges(&scanner, true, nullptr);
}

char *credentials_redact_field(const char *name, const char *value) {
    Scanner scanner = {.text = value};
    mask_value(&scanner, name, strlen(name), value, strlen(value));
    scan_text(&scanner);
    return replace_masked_ranges(&scanner, true, nullptr);
}

void credentials_collect_variables(const Strings *variables, Strings *found) {
    EACH (variable, variables) {
        Scanner scanner = {.text = *variable, .is_argument = true};
        /* The shell's working directory is no ODBC password. */
        if (!text_starts_with(*variable, "PWD="))
            scan_text(&scanner);
        free(replace_masked_ranges(&scanner, false, found));
    }
}

static void mask_occurrences(Scanner *scanner, const char *value, size_t length) {
    const char *text = scanner->text, *end = text + strlen(text);
    size_t window = length < MIN_FRAGMENT_LENGTH ? length : MIN_FRAGMENT_LENGTH;
    for (const char *at = text; length && window <= (size_t)(end - at); at++) {
        if (text_starts_with(at, MARKER_PREFIX))
            at += strlen(MARKER_PREFIX) - 1;
        else if (memmem(value, length, at, window) &&
                 (length >= MIN_EMBEDDED_LENGTH ||
                  ((at == text || !isalnum((unsigned char)at[-1])) && !isalnum((unsigned char)at[window]))))
            mask_range(scanner, at, window);
    }
}

char *credentials_redact_output(const char *text, const Strings *known) {
    Scanner scanner = {.text = text};
    scan_text(&scanner);
    EACH (value, known) {
        mask_occurrences(&scanner, *value, strlen(*value));
        /* Of Password=a;User=b, the program may have taken only the first field. */
        size_t field_length = strcspn(*value, ";&" WHITESPACE);
        if ((*value)[field_length] && field_length >= MIN_EMBEDDED_LENGTH)
            mask_occurrences(&scanner, *value, field_length);
    }
    return replace_masked_ranges(&scanner, false, nullptr);
}

uint64_t credentials_compute_digest(const Strings *values) {
    AUTO_FREE Bytes joined = {};
    EACH (value, values)
        bytes_append(&joined, *value, strlen(*value) + 1);
    return user_key_compute_digest(joined.items, joined.count);
}
