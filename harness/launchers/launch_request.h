/* What a launcher and a fabric need to know of one launch. */
#pragma once

#include "harness/util/text.h"

typedef struct {
    int ranks, threads;
    bool is_kernel; /* otherwise it times messages, and its ranks are bound near the adapter */
    bool uses_mpi;  /* otherwise it needs a launcher only for a remote host */
    bool is_python, is_user_program;
    bool has_budget;        /* `arguments` sets the sampling time */
    bool times_computation; /* a simulator must count the time between MPI calls */
    Strings program;        /* the words that start the worker, or the user's whole command */
    Strings arguments;      /* for the worker */
    Strings rank_settings;  /* NAME=VALUE for the ranks' environment */
} LaunchRequest;

static inline void launch_request_free(LaunchRequest *request) {
    strings_free(&request->program);
    strings_free(&request->arguments);
    strings_free(&request->rank_settings);
}
