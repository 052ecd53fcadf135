#include "harness/analysis/gate/control.h"

#include "harness/analysis/gate/coverage.h"
#include "harness/analysis/gate/spans.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

static const struct {
    const char *name;
    double min_ratio; /* a smaller change is noise */
} CONTROLS[CONTROL_COUNT] = {[CONTROL_COMPUTE] = {"compute loop", 1.1},
                             [CONTROL_CACHE_LINE] = {"cache line exchange", 1.5}};

/* A control that takes 20% longer explains a benchmark that takes up to 40% longer. */
static constexpr double MAX_SENSITIVITY = 2;

const char *control_get_name(ControlKind kind) {
    return CONTROLS[kind].name;
}

static Control read_control(const Result *result) {
    Control control = {};
    EACH (host, &result->launch->hosts)
        if (coverage_includes_host(result, host->name)) {
            control.seconds[CONTROL_COMPUTE] = fmax(control.seconds[CONTROL_COMPUTE], host->control.compute);
            control.seconds[CONTROL_CACHE_LINE] =
                fmax(control.seconds[CONTROL_CACHE_LINE], host->control.cache_line);
        }
    return control;
}

/* Frees `values`. 0 if there are none. */
static double consume_median(Doubles values) {
    double median = values.count ? gsl_stats_median(values.items, 1, values.count) : 0;
    free(values.items);
    return median;
}

Control control_get_median(const Point *point) {
    Doubles values[CONTROL_COUNT] = {};
    EACH (result, &point->results) {
        Control control = read_control(*result);
        for (ControlKind kind = 0; kind < CONTROL_COUNT; kind++)
            if (control.seconds[kind] > 0)
                PUSH(&values[kind], control.seconds[kind]);
    }
    Control median;
    for (ControlKind kind = 0; kind < CONTROL_COUNT; kind++)
        median.seconds[kind] = consume_median(values[kind]);
    return median;
}

/* 1 if either side lacks the control. */
static double get_ratio(ControlKind kind, const Control *before, const Control *after) {
    bool is_measured = before->seconds[kind] > 0 && after->seconds[kind] > 0;
    return is_measured ? after->seconds[kind] / before->seconds[kind] : 1;
}

bool control_has_changed(ControlKind kind, const Control *before, const Control *after) {
    double ratio = get_ratio(kind, before, after);
    return fmax(ratio, 1 / ratio) >= CONTROLS[kind].min_ratio;
}

/* `excess` is the launch's time over the longest that is allowed. */
static HostEffect explain_launch(const Result *result, const Control *baseline, double excess) {
    if (result->launch->flags & FLAG_BUSY_HOST)
        return (HostEffect){.state = HOST_BUSY};
    Control control = read_control(result);
    HostEffect effect = {};
    for (ControlKind kind = 0; kind < CONTROL_COUNT; kind++) {
        double ratio = get_ratio(kind, baseline, &control);
        if (ratio >= CONTROLS[kind].min_ratio && ratio > effect.ratio &&
            excess <= 1 + MAX_SENSITIVITY * (ratio - 1))
            effect = (HostEffect){HOST_SLOWER, kind, ratio};
    }
    return effect;
}

/* Launch by launch, because a host may change speed in mid-run. It must explain most of the excess time, and
 * what it leaves unexplained must not be enough to move the median. */
HostEffect control_explain_slowdown(const Point *baseline, const Point *candidate, size_t count,
                                    double allowed_ratio) {
    double busy_excess = 0, control_excess[CONTROL_COUNT] = {}, total_excess = 0;
    Doubles ratios[CONTROL_COUNT] = {};
    size_t result_count = 0, unexplained_count = 0;
    for (size_t index = 0; index < count; index++) {
        Control control = control_get_median(&baseline[index]);
        double max_time = point_compute_median_time(&baseline[index]) * allowed_ratio;
        EACH (result, &candidate[index].results) {
            if ((*result)->error)
                continue;
            result_count++;
            double excess = (*result)->median / max_time;
            if (excess <= 1)
                continue;
            HostEffect effect = explain_launch(*result, &control, excess);
            total_excess += log(excess);
            if (effect.state == HOST_SLOWER) {
                control_excess[effect.kind] += log(excess);
                PUSH(&ratios[effect.kind], effect.ratio);
            } else if (effect.state == HOST_BUSY)
                busy_excess += log(excess);
            else
                unexplained_count++;
        }
    }
    HostEffect effect = {.state = HOST_BUSY};
    double explained_excess = busy_excess, max_excess = busy_excess;
    for (ControlKind kind = 0; kind < CONTROL_COUNT; kind++) {
        double ratio = consume_median(ratios[kind]);
        explained_excess += control_excess[kind];
        if (control_excess[kind] > max_excess) {
            max_excess = control_excess[kind];
            effect = (HostEffect){HOST_SLOWER, kind, ratio};
        }
    }
    bool is_explained = 2 * explained_excess > total_excess && 2 * unexplained_count <= result_count;
    return is_explained ? effect : (HostEffect){};
}

char *control_describe_effect(const HostEffect *effect) {
    if (effect->state == HOST_BUSY)
        return text_copy("the host was busy with other processes during the slow launches");
    return text_format("the host changed speed: its %s took %.2fx as long", CONTROLS[effect->kind].name,
                       effect->ratio);
}
