#include "harness/runner/progress.h"

#include "harness/util/clock.h"
#include "harness/util/scope.h"

#include <math.h>
#include <sys/ioctl.h>

static constexpr int BAR_WIDTH = 20;
static constexpr int LOG_INTERVAL_SECONDS = 10;

Progress progress_create(const Plan *plan, const int *remaining_launches) {
    return (Progress){.plan = plan,
                      .remaining_launches = remaining_launches,
                      .launch_seconds = memory_allocate(plan->jobs.count, sizeof(double)),
                      .last_draw_time = clock_get_seconds(),
                      .is_terminal = isatty(STDERR_FILENO) && !text_equals(getenv("TERM"), "dumb")};
}

/* A job that has not run yet is assumed to take the mean time. NAN before the first launch ends. */
static double estimate_remaining_seconds(const Progress *progress) {
    double known_count = 0, sum = 0, remaining = 0;
    for (size_t i = 0; i < progress->plan->jobs.count; i++) {
        known_count += progress->launch_seconds[i] > 0;
        sum += progress->launch_seconds[i];
    }
    for (size_t i = 0; i < progress->plan->jobs.count; i++) {
        double seconds = progress->launch_seconds[i] > 0 ? progress->launch_seconds[i] : sum / known_count;
        remaining += progress->remaining_launches[i] * seconds;
        if (i == progress->job_index)
            remaining -= fmin(seconds, clock_get_seconds() - progress->launch_start_time);
    }
    return remaining;
}

void progress_draw_line(void *context) {
    Progress *progress = context;
    if (!progress->is_terminal && clock_get_seconds() - progress->last_draw_time < LOG_INTERVAL_SECONDS)
        return;
    progress->last_draw_time = clock_get_seconds();
    size_t total_count = progress->finished_count;
    for (size_t i = 0; i < progress->plan->jobs.count; i++)
        total_count += (size_t)progress->remaining_launches[i];
    double seconds = ceil(estimate_remaining_seconds(progress));
    AUTO_FREE char *title = job_format_title(&progress->plan->jobs.items[progress->job_index]);
    for (char *character = title; *character; character++)
        if ((unsigned char)*character < ' ')
            *character = '?';
    AUTO_FREE char *remaining_time =
        isnan(seconds) ? text_copy("")
                       : text_format(", %.0f:%02.0f left", floor(seconds / 60), fmod(seconds, 60));
    AUTO_FREE char *line = text_format("launch %zu of %zu%s: %s", progress->finished_count + 1, total_count,
                                       remaining_time, title);
    if (!progress->is_terminal) {
        log_message("%s", line);
        return;
    }
    struct winsize window = {};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    int filled_width = (int)(BAR_WIDTH * progress->finished_count / (total_count ? total_count : 1));
    fprintf(stderr, "\r[%.*s%*s] %.*s\033[K", filled_width, "####################", BAR_WIDTH - filled_width,
            "", (window.ws_col > 40 ? window.ws_col : 80) - BAR_WIDTH - 4, line);
}

void progress_start_launch(Progress *progress, size_t job_index) {
    progress->job_index = job_index;
    progress->launch_start_time = clock_get_seconds();
    progress_draw_line(progress);
}

void progress_finish_launch(Progress *progress) {
    progress->launch_seconds[progress->job_index] = clock_get_seconds() - progress->launch_start_time;
    progress->finished_count++;
}

void progress_clear_line(const Progress *progress) {
    if (progress->is_terminal)
        fputs("\r\033[K", stderr);
}

void progress_free(Progress *progress) {
    free(progress->launch_seconds);
}
