#include "harness/runner/sweep.h"

#include "harness/runner/output_verification.h"
#include "harness/runner/program_probe.h"
#include "harness/runner/progress.h"
#include "harness/runner/saved_command.h"
#include "harness/storage/redaction.h"
#include "harness/util/files.h"
#include "harness/util/process.h"
#include "harness/util/random.h"
#include "harness/util/scope.h"
#include "harness/util/temporary_directories.h"

/* A job is abandoned after this many, so that a dead link costs two timeouts rather than one for each launch.
 */
static constexpr int MAX_CONSECUTIVE_FAILURES = 2;

typedef struct {
    bool *is_stored; /* by round */
    int consecutive_failures;
    const char *last_error; /* interned */
} JobState;

typedef struct {
    Plan *plan;
    RunWriter *writer;
    const Resumption *resumption;
    JobState *states;        /* by job */
    int *remaining_launches; /* by job */
    LaunchContext context;
    Progress progress;
    ReferenceOutputs references;
    char *scratch_directory, *output_path;
    size_t failure_count;
} Sweep;

static void initialize_sweep(Sweep *sweep) {
    const Plan *plan = sweep->plan;
    sweep->states = memory_allocate(plan->jobs.count, sizeof(JobState));
    sweep->remaining_launches = memory_allocate(plan->jobs.count, sizeof(int));
    for (size_t i = 0; i < plan->jobs.count; i++) {
        sweep->remaining_launches[i] = plan->jobs.items[i].launches;
        sweep->states[i].is_stored = memory_allocate((size_t)plan->jobs.items[i].launches, sizeof(bool));
    }
    AUTO_FREE char *run_directory = path_make_absolute(sweep->writer->path);
    sweep->scratch_directory = text_format("%s/scratch", run_directory);
    sweep->output_path = text_format("%s/answer", sweep->scratch_directory);
    sweep->progress = progress_create(plan, sweep->remaining_launches);
    sweep->context =
        (LaunchContext){&plan->cluster, sweep->scratch_directory, progress_draw_line, &sweep->progress};
}

static void free_sweep(Sweep *sweep) {
    for (size_t i = 0; i < sweep->plan->jobs.count; i++)
        free(sweep->states[i].is_stored);
    free(sweep->states);
    free(sweep->remaining_launches);
    progress_free(&sweep->progress);
    reference_outputs_free(&sweep->references);
    free(sweep->output_path);
    free(sweep->scratch_directory);
}

static void record_failure(Sweep *sweep, size_t job_index) {
    JobState *state = &sweep->states[job_index];
    AUTO_FREE char *title = job_format_title(&sweep->plan->jobs.items[job_index]);
    progress_clear_line(&sweep->progress);
    if (!text_equals(state->last_error, error_get_message()))
        log_message("%s: %s", title, error_get_message());
    state->last_error = text_intern(error_get_message());
    sweep->failure_count++;
    if (++state->consecutive_failures == MAX_CONSECUTIVE_FAILURES)
        sweep->remaining_launches[job_index] = 0;
}

static bool is_multirank_program(const Job *job) {
    return job->ranks > 1 && manifest_is_user_program(job->manifest);
}

/* For a launch whose processes each ran the whole program. Requested rank counts are an error, and default
 * ones are dropped. */
static Status reject_independent_ranks(Sweep *sweep, const Job *job, int world_size) {
    if (world_size)
        return FAILURE(
            STATUS_BAD_INPUT,
            "%s: %d ranks were started, but MPI_COMM_WORLD had %d, so they were independent jobs; "
            "the launcher belongs to another MPI library than the program, or srun lacks --mpi=pmix",
            job->input->name, job->ranks, world_size);
    AUTO_FREE char *cause =
        text_format("%s: none of its %d processes joined the launcher's MPI job, so they were independent "
                    "copies of a one-rank job (it uses no MPI, or another MPI library than mpimeter)",
                    job->input->name, job->ranks);
    if (!job->has_default_ranks)
        return FAILURE(STATUS_BAD_INPUT,
                       "%s; give --ranks 1, or --no-mpi-check if they share the work by other means", cause);
    for (size_t i = 0; i < sweep->plan->jobs.count; i++)
        if (sweep->plan->jobs.items[i].manifest == job->manifest && sweep->plan->jobs.items[i].ranks > 1)
            sweep->remaining_launches[i] = 0;
    AUTO_FREE char *note = text_format("%s; it is measured on one rank only", cause);
    progress_clear_line(&sweep->progress);
    log_message("%s", note);
    return run_writer_add_note(sweep->writer, note);
}

/* Fails only if the whole sweep must stop. */
static Status execute_launch(Sweep *sweep, size_t job_index, int round) {
    const Job *job = &sweep->plan->jobs.items[job_index];
    progress_start_launch(&sweep->progress, job_index);
    TRY(input_prepare(job->input, sweep->scratch_directory));
    if (sweep->plan->uses_serial_reference)
        TRY(reference_outputs_prepare(&sweep->references, &sweep->context, job));
    progress_start_launch(&sweep->progress, job_index);
    AUTO(launch_record_free) LaunchRecord launch = {};
    Status outcome = launch_measure_job(&sweep->context, job, sweep->output_path, &launch);
    if (is_multirank_program(job)) {
        int world_size = program_probe_read_world_size(job, sweep->scratch_directory, &launch);
        if (!outcome && world_size != job->ranks && (world_size || !job->skips_mpi_check))
            return reject_independent_ranks(sweep, job, world_size);
    }
    if (!outcome) {
        outcome =
            reference_outputs_verify(&sweep->references, &sweep->context, job, sweep->output_path, &launch);
        if (outcome)
            launch_invalidate_points(&launch);
    }
    if (outcome == STATUS_BAD_INPUT || (outcome && process_is_interrupted()))
        return outcome;
    launch.job = (int)job_index;
    launch.round = round;
    progress_finish_launch(&sweep->progress);
    sweep->remaining_launches[job_index]--;
    if (outcome)
        record_failure(sweep, job_index);
    else
        sweep->states[job_index].consecutive_failures = 0;
    if (sweep->resumption)
        TRY(sweep->resumption->check_launch(&launch, sweep->resumption->context));
    return run_writer_add_launch(sweep->writer, &launch);
}

/* Moves each program's first job of several ranks before its other jobs, so that a program without MPI is
 * detected by its smallest launch rather than by hundreds of copies. A program's jobs are in ascending order.
 */
static void order_mpi_checks_first(const Plan *plan, size_t *order) {
    const Job *jobs = plan->jobs.items;
    const BenchmarkManifest *previous = nullptr;
    size_t front = 0;
    for (size_t index = 0; index < plan->jobs.count; index++) {
        if (!is_multirank_program(&jobs[index]) || jobs[index].manifest == previous)
            continue;
        previous = jobs[index].manifest;
        size_t position = front;
        while (order[position] != index)
            position++;
        order[position] = order[front];
        order[front++] = index;
    }
}

/* Launches every job once in each round, in a seeded random order, so that drift affects all jobs equally. */
static Status execute_rounds(Sweep *sweep) {
    size_t job_count = sweep->plan->jobs.count;
    AUTO_FREE size_t *order = memory_allocate(job_count, sizeof(size_t));
    int round_count = 0;
    EACH (job, &sweep->plan->jobs)
        round_count = job->launches > round_count ? job->launches : round_count;
    Random random = {sweep->plan->seed};
    for (int round = 0; round < round_count; round++) {
        for (size_t i = 0; i < job_count; i++) {
            size_t other = random_generate_below(&random, i + 1);
            order[i] = order[other];
            order[other] = i;
        }
        if (round == 0)
            order_mpi_checks_first(sweep->plan, order);
        for (size_t i = 0; i < job_count; i++) {
            if (process_is_interrupted())
                return FAILURE(STATUS_FAILED, "interrupted");
            if (sweep->remaining_launches[order[i]] > 0 && !sweep->states[order[i]].is_stored[round])
                TRY(execute_launch(sweep, order[i], round));
        }
    }
    return STATUS_OK;
}

const Job *sweep_find_job(const Plan *plan, const LaunchRecord *launch) {
    return launch->job >= 0 && (size_t)launch->job < plan->jobs.count ? &plan->jobs.items[launch->job]
                                                                      : nullptr;
}

static Status skip_stored_launches(Sweep *sweep, const LaunchRecords *launches) {
    EACH (launch, launches) {
        const Job *job = sweep_find_job(sweep->plan, launch);
        if (!job || launch->round < 0 || launch->round >= job->launches)
            continue;
        const char *error = launch_record_get_error(launch);
        bool *is_stored = &sweep->states[launch->job].is_stored[launch->round];
        if (error) {
            AUTO_FREE char *note =
                text_format("a failed launch of %s was made again: %s", launch->identity.benchmark, error);
            TRY(run_writer_add_note(sweep->writer, note));
        } else if (!*is_stored) {
            *is_stored = true;
            sweep->remaining_launches[launch->job]--;
        }
    }
    return STATUS_OK;
}

static Status execute_sweep(Sweep *sweep) {
    EACH (input, &sweep->plan->inputs)
        if ((*input)->path && file_is_pipe((*input)->path))
            return FAILURE(STATUS_BAD_INPUT,
                           "%s is a pipe, but each launch reads it; save it to a file first", (*input)->path);
    EACH (note, &sweep->plan->notes) {
        log_message("%s", *note);
        TRY(run_writer_add_note(sweep->writer, *note));
    }
    directory_remove(sweep->scratch_directory);
    TRY(directory_create(sweep->scratch_directory));
    temporary_directory_register(sweep->scratch_directory);
    Status status = execute_rounds(sweep);
    progress_clear_line(&sweep->progress);
    temporary_directory_remove(sweep->scratch_directory);
    TRY(status);
    if (sweep->failure_count)
        return FAILURE(STATUS_FAILED, "%zu launch%s failed", sweep->failure_count,
                       sweep->failure_count == 1 ? "" : "es");
    TRY(run_writer_mark_complete(sweep->writer));
    saved_command_remove(sweep->writer->path);
    return STATUS_OK;
}

Status sweep_execute_plan(Plan *plan, RunWriter *writer, const Resumption *resumption) {
    AUTO(free_sweep) Sweep sweep = {.plan = plan, .writer = writer, .resumption = resumption};
    initialize_sweep(&sweep);
    if (resumption)
        TRY(skip_stored_launches(&sweep, resumption->stored_launches));
    Status status = execute_sweep(&sweep);
    if (status == STATUS_FAILED)
        error_set("%s. The run is incomplete; `mpimeter run --resume %s` finishes it", error_get_message(),
                  writer->path);
    return status;
}

static RunHeader create_header(const Plan *plan, const Strings *command) {
    AUTO_FREE char *working_directory = get_current_dir_name();
    RunHeader header = run_header_create();
    header.label = plan->label;
    header.seed = plan->seed;
    header.working_directory = text_intern(working_directory ? working_directory : ".");
    header.plan = plan_list_entries(plan);
    strings_extend(&header.command, command);
    strings_extend(&header.suites, &plan->suites);
    strings_extend(&header.request, &plan->request);
    EACH (host, &plan->cluster.hosts)
        strings_add(&header.hosts, host->name);
    redaction_redact_run(&header, nullptr, nullptr);
    return header;
}

Status sweep_start_run(Plan *plan, const Strings *command, const char *output_directory, char **run_path) {
    *run_path = nullptr;
    TRY(plan_check_output_path(plan, "--out", output_directory ? output_directory : "results"));
    process_catch_interrupts();
    bool directory_existed = output_directory && file_exists(output_directory);
    AUTO(run_header_free) RunHeader header = create_header(plan, command);
    RunWriter writer;
    TRY(run_writer_create(&writer, output_directory, &header));
    Status status = saved_command_write(writer.path, &plan->request);
    if (!status)
        status = sweep_execute_plan(plan, &writer, nullptr);
    /* An empty run is removed after bad input, so that the corrected command can use the same directory. */
    if (status == STATUS_BAD_INPUT && !writer.last_id) {
        saved_command_remove(writer.path);
        run_writer_discard(&writer, directory_existed);
    } else {
        *run_path = text_copy(writer.path);
        run_writer_close(&writer);
    }
    return status;
}
