#include "harness/storage/history.h"

#include "harness/util/scope.h"

/* Paths of runs, and the locks that keep their baselines unchanged while they are read. */
typedef struct {
    Strings paths;
    VECTOR(int) locks;
} RunSources;

static void free_sources(RunSources *sources) {
    EACH (lock, &sources->locks)
        close(*lock);
    free(sources->locks.items);
    strings_free(&sources->paths);
}

static bool add_directory_runs(RunSources *sources, const char *directory) {
    int lock = baseline_lock_shared(directory);
    if (lock >= 0)
        PUSH(&sources->locks, lock);
    AUTO(strings_free) Strings paths = baseline_list_runs(directory);
    strings_extend(&sources->paths, &paths);
    return paths.count;
}

static Status resolve_name(RunSources *sources, const char *name, const char *store) {
    if (directory_is_run(name) && baseline_exists(store, name))
        return FAILURE(STATUS_BAD_INPUT, "%s is both a run and a baseline; write ./%s or %s/%s", name, name,
                       store, name);
    if (directory_is_run(name)) {
        strings_add(&sources->paths, name);
        return STATUS_OK;
    }
    AUTO_FREE char *directory = baseline_find_directory(store, name);
    if (!add_directory_runs(sources, directory ? directory : name))
        return FAILURE(
            STATUS_BAD_INPUT,
            "%s is not a run, a directory of runs, or a baseline in %s; `mpimeter baseline list` names those",
            name, store);
    return STATUS_OK;
}

/* A run and its copy in a baseline are the same launches. The last run stays if no other would. */
static void drop_copies(Runs *runs, const Run *except) {
    AUTO(runs_free) Runs dropped = {};
    size_t kept = 0;
    AUTO_FREE size_t *next_copies = runs_link_identical_headers(runs);
    AUTO_FREE bool *copies = memory_allocate(runs->count + 1, sizeof *copies);
    for (size_t i = 0; i < runs->count; i++) {
        const Run *run = &runs->items[i];
        if (copies[i] || (except && run_is_copy(run, except) && (kept || i + 1 < runs->count))) {
            PUSH(&dropped, *run);
            continue;
        }
        for (size_t later = next_copies[i]; later; later = next_copies[later])
            copies[later] = copies[later] || run_is_copy(run, &runs->items[later]);
        runs->items[kept++] = *run;
    }
    runs->count = kept;
}

static int compare_start_times(const void *a, const void *b) {
    const Run *left = a, *right = b;
    int order = strcmp(left->header.started, right->header.started);
    return order ? order : strverscmp(left->path, right->path);
}

Status history_read(Runs *runs, const Strings *names, const char *store, const Run *except) {
    AUTO(free_sources) RunSources sources = {};
    EACH (name, names)
        TRY(resolve_name(&sources, *name, store));
    TRY(runs_read(runs, &sources.paths));
    drop_copies(runs, except);
    if (runs->count)
        qsort(runs->items, runs->count, sizeof(Run), compare_start_times);
    for (size_t i = 0; i < runs->count; i++)
        EACH (result, &runs->items[i].results)
            result->run = i;
    return STATUS_OK;
}

Status history_read_candidate(Runs *runs, const char *path) {
    TRY(runs_append_run(runs, path));
    for (;;) {
        AUTO_FREE char *retry_path = text_format("%s/" RETRY_DIRECTORY_PREFIX "%zu", path, runs->count);
        if (!directory_is_run(retry_path))
            return STATUS_OK;
        TRY(runs_append_run(runs, retry_path));
    }
}
