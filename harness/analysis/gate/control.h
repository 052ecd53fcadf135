/* The control measurements that each launch stores beside its times (`hosts[].control`). They use no MPI and
 * no network, so they distinguish a host that changed speed from a regression. */
#pragma once

#include "harness/model/run.h"

typedef enum { CONTROL_COMPUTE, CONTROL_CACHE_LINE, CONTROL_COUNT } ControlKind;

/* Seconds of each control on the slowest host; 0 where it was not measured. */
typedef struct {
    double seconds[CONTROL_COUNT];
} Control;

const char *control_get_name(ControlKind kind);
/* The median over the point's launches. */
Control control_get_median(const Point *point);
/* Whether `after` differs from `before`, in either direction, by more than the control's noise. */
bool control_has_changed(ControlKind kind, const Control *before, const Control *after);

typedef enum { HOST_UNCHANGED, HOST_SLOWER, HOST_BUSY } HostState;

/* Why the hosts, and not the code or the network, may have caused a slowdown. */
typedef struct {
    HostState state;
    ControlKind kind; /* for HOST_SLOWER: the control that moved most */
    double ratio;     /* its time, candidate over baseline */
} HostEffect;

/* For `count` matched points that took more than `allowed_ratio` times as long, in all launches or in some.
 * The state is HOST_UNCHANGED (0) unless the hosts account for that. */
HostEffect control_explain_slowdown(const Point *baseline, const Point *candidate, size_t count,
                                    double allowed_ratio);
/* Such as "the host changed speed: its compute loop took 1.40x as long". */
char *control_describe_effect(const HostEffect *effect) NEVER_NULL;
