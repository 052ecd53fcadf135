/* Runs other programs, never through a shell, and leaves none of their processes behind. */
#pragma once

#include "harness/util/text.h"

typedef struct {
    char *const *argv;        /* argv[0] is looked up on PATH */
    char *const *environment; /* nullptr inherits the environment */
    const char *directory;    /* the working directory; nullptr inherits it */
    const char *log;          /* the file that takes standard output and error; nullptr inherits them */
    char **capture;           /* instead of a log: gets all that it printed, to free, even after a failure */
    double timeout;           /* seconds; 0 is none */
    void (*tick)(void *context); /* called a few times a second while it runs; may be nullptr */
    void *context;
} Process;

typedef struct {
    int exit_status; /* 128 + N after signal N */
    bool timed_out;
    double seconds;
} ProcessResult;

/* Fails only if the program cannot start. It ends early on a timeout or when process_is_interrupted(). */
[[nodiscard]] Status process_run(const Process *process, ProcessResult *result);
/* What a short command prints, or nullptr if it cannot start or fails. `environment` may be nullptr. */
char *process_capture_output(char *const *argv, char *const *environment, double timeout);
/* The full path of a program on PATH, or nullptr. */
char *program_find(const char *name);

/* For a forked child that must outlive its parent: starts a session, takes `name`, blocks all signals, and
 * closes the parent's files, and so its locks, except `kept_descriptor`. */
void process_detach(const char *name, int kept_descriptor);

/* If this process is killed during process_run, `descriptor` stays open until the child has exited. */
void process_set_watchdog_descriptor(int descriptor);

/* Makes SIGINT, SIGTERM and SIGHUP set process_is_interrupted() instead of terminating the process. */
void process_catch_interrupts(void);
bool process_is_interrupted(void);
