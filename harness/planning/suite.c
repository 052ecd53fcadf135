#include "harness/planning/suite.h"

#include "harness/launchers/host_discovery.h"
#include "harness/planning/options.h"
#include "harness/util/files.h"
#include "harness/util/scope.h"
#include "harness/util/units.h"

static constexpr int MAX_SUITE_BYTES = 1 << 20;
static constexpr int MAX_WORDS = 1000;
static constexpr char SUITE_DIRECTORY[] = "share/mpimeter/suites";

char *suite_find_path(const char *name) {
    AUTO_FREE char *directory = path_resolve_installed(SUITE_DIRECTORY);
    AUTO_FREE char *path = text_format("%s/%s.suite", directory, name);
    if (!strchr(name, '/') && file_exists(path))
        return STEAL(path);
    return file_exists(name) && !directory_exists(name) ? text_copy(name) : nullptr;
}

Strings suite_list_names(void) {
    AUTO_FREE char *directory = path_resolve_installed(SUITE_DIRECTORY);
    AUTO(strings_free) Strings files = directory_list(directory);
    Strings names = {};
    EACH (file, &files)
        if (text_ends_with(*file, ".suite"))
            strings_addf(&names, "%.*s", (int)(strlen(*file) - strlen(".suite")), *file);
    return names;
}

/* Splits at blanks outside quotes, up to a comment. wordexp would also expand variables and patterns. */
static Status split_words(const char *line, Strings *words) {
    for (line += strspn(line, " \t"); *line && *line != '#'; line += strspn(line, " \t")) {
        AUTO_FREE Bytes word = {};
        char quote = 0;
        for (; *line && (quote || !strchr(" \t", *line)); line++)
            if (quote ? *line == quote : *line == '"' || *line == '\'')
                quote = (char)(quote ? 0 : *line);
            else
                PUSH(&word, *line);
        PUSH(&word, '\0');
        strings_add(words, word.items);
        if (quote)
            return FAILURE(STATUS_BAD_INPUT, "the quote %c is never closed", quote);
        if (words->count > MAX_WORDS)
            return FAILURE(STATUS_BAD_INPUT, "it has more than the limit of %d words", MAX_WORDS);
    }
    return STATUS_OK;
}

/* Removes "OPTION VALUE" from `words`, and returns the value, to free, or nullptr. */
static char *extract_option(Strings *words, const char *option) {
    for (size_t i = 0; i + 1 < words->count && !text_equals(words->items[i], "--"); i++)
        if (text_equals(words->items[i], option)) {
            char *value = words->items[i + 1];
            free(words->items[i]);
            words->count -= 2;
            memmove(words->items + i, words->items + i + 2, (words->count - i + 1) * sizeof *words->items);
            return value;
        }
    return nullptr;
}

static Status parse_line(Suite *suite, char *text, int number) {
    text = text_trim(text);
    if (*text == '#' && !suite->summary)
        suite->summary = text_copy(text_trim(text + 1));
    AUTO(strings_free) Strings words = {};
    TRY(split_words(text, &words));
    if (!words.count)
        return STATUS_OK;
    PUSH(&suite->lines, (SuiteLine){.number = number});
    SuiteLine *line = &suite->lines.items[suite->lines.count - 1];
    line->conditions = extract_option(&words, "--if");
    line->note = extract_option(&words, "--note");
    TRY(arguments_parse(words.items, (const Option *const[]){sweep_options, nullptr}, true,
                        &line->arguments));
    if ((words.count || !line->note) && !line->arguments.operands.count && !line->arguments.command.count)
        return FAILURE(STATUS_BAD_INPUT, "a line starts with the name of a benchmark or a suite");
    return STATUS_OK;
}

Status suite_read(const char *path, Suite *suite) {
    *suite = (Suite){};
    AUTO_FREE char *text = nullptr;
    TRY(file_read_text(path, nullptr, nullptr, MAX_SUITE_BYTES, &text));
    char *rest = text;
    for (int number = 1; rest; number++)
        if (parse_line(suite, strsep(&rest, "\n"), number))
            return FAILURE(STATUS_BAD_INPUT, "%s, line %d: %s", path, number, error_get_message());
    return suite->lines.count ? STATUS_OK
                              : FAILURE(STATUS_BAD_INPUT, "the suite %s names no benchmark", path);
}

static Status evaluate_condition(const char *condition, Cluster *cluster, bool is_full, bool *is_true) {
    if (text_equals(condition, "full") || text_equals(condition, "short")) {
        *is_true = is_full == text_equals(condition, "full");
    } else if (text_equals(condition, "hosts") || text_equals(condition, "one-host")) {
        *is_true = (cluster->hosts.count > 1) == text_equals(condition, "hosts");
    } else if (text_starts_with(condition, "cores<")) {
        int64_t core_count;
        TRY(parse_integer("cores<", condition + strlen("cores<"), 1, INT32_MAX, &core_count));
        TRY(cluster_discover_hosts(cluster));
        *is_true = cluster_get_capacity(cluster, SIZE_MAX, true) < core_count;
    } else {
        return FAILURE(STATUS_BAD_INPUT, "--if takes full, short, hosts, one-host or cores<N, not '%s'",
                       condition);
    }
    return STATUS_OK;
}

Status suite_evaluate_conditions(const SuiteLine *line, Cluster *cluster, bool is_full, bool *is_enabled) {
    AUTO(strings_free) Strings conditions = strings_split(line->conditions, ",");
    *is_enabled = true;
    EACH (condition, &conditions) {
        bool is_true = false;
        TRY(evaluate_condition(*condition, cluster, is_full, &is_true));
        *is_enabled &= is_true;
    }
    return STATUS_OK;
}

void suite_free(Suite *suite) {
    EACH (line, &suite->lines) {
        arguments_free(&line->arguments);
        free(line->conditions);
        free(line->note);
    }
    free(suite->lines.items);
    free(suite->summary);
}
