/* Preloaded into the ranks, this injects or detects the fault that TEST_FAULT names.
 * `drop`: after the first, each receive of 4 KiB or more completes without writing to its buffer.
 * `connect`: for each two calls of MPI_Wtime that enclose a collective operation, the file `intervals` gets a
 * line: `first` or `later` at this message size, and the number of calls of connect() between them. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum { MIN_DROPPED_BYTES = 4096, SCRATCH_BYTES = 1 << 16 };

static _Atomic int connect_count;
static int interval_first_connect_count, interval_size = -1, previous_size = -1;

static int is_fault(const char *name) {
    const char *fault = getenv("TEST_FAULT");
    return fault && strcmp(fault, name) == 0;
}

static void *select_buffer(void *data, int count, MPI_Datatype type) {
    static char scratch[SCRATCH_BYTES];
    static int receive_count;
    int size;
    PMPI_Type_size(type, &size);
    return is_fault("drop") && count * size >= MIN_DROPPED_BYTES && receive_count++ ? scratch : data;
}

int MPI_Recv(void *data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Status *status) {
    return PMPI_Recv(select_buffer(data, count, type), count, type, from, tag, comm, status);
}

int MPI_Irecv(void *data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
              MPI_Request *request) {
    return PMPI_Irecv(select_buffer(data, count, type), count, type, from, tag, comm, request);
}

int MPI_Mrecv(void *data, int count, MPI_Datatype type, MPI_Message *message, MPI_Status *status) {
    return PMPI_Mrecv(select_buffer(data, count, type), count, type, message, status);
}

int connect(int socket, __CONST_SOCKADDR_ARG address, socklen_t length) {
    __typeof__(connect) *next_connect = dlsym(RTLD_NEXT, "connect");
    connect_count++;
    return next_connect(socket, address, length);
}

double MPI_Wtime(void) {
    int count = connect_count - interval_first_connect_count;
    if (is_fault("connect") && interval_size >= 0) {
        FILE *log = fopen("intervals", "a");
        if (!log)
            abort();
        fprintf(log, "%s %d\n", interval_size == previous_size ? "later" : "first", count);
        fclose(log);
        previous_size = interval_size;
    }
    interval_size = -1;
    interval_first_connect_count = connect_count;
    return PMPI_Wtime();
}

/* The harness's own collectives have other types or operations than the benchmarks'. */
int MPI_Bcast(void *data, int count, MPI_Datatype type, int root, MPI_Comm comm) {
    interval_size = type == MPI_BYTE ? count : interval_size;
    return PMPI_Bcast(data, count, type, root, comm);
}

int MPI_Allreduce(const void *out, void *in, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
    interval_size = op == MPI_SUM ? count : interval_size;
    return PMPI_Allreduce(out, in, count, type, op, comm);
}

int MPI_Allgather(const void *out, int count, MPI_Datatype type, void *in, int in_count, MPI_Datatype in_type,
                  MPI_Comm comm) {
    interval_size = count;
    return PMPI_Allgather(out, count, type, in, in_count, in_type, comm);
}

int MPI_Alltoall(const void *out, int count, MPI_Datatype type, void *in, int in_count, MPI_Datatype in_type,
                 MPI_Comm comm) {
    interval_size = count;
    return PMPI_Alltoall(out, count, type, in, in_count, in_type, comm);
}
