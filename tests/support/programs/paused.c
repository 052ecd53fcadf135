/* A user's MPI program: once all ranks have started, it writes its launcher's PID and its own to the file
 * `pids`, and waits to be killed. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Barrier(MPI_COMM_WORLD);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    FILE *file = rank == 0 ? fopen("pids.part", "w") : NULL;
    if (file) {
        fprintf(file, "%d %d\n", getppid(), getpid());
        fclose(file);
        rename("pids.part", "pids");
    }
    sleep(120);
    return 1;
}
