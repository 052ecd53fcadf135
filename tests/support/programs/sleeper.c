/* A user's MPI program: sleeps 100 ms before MPI_Init, then argv[1] ms divided by the rank count. */
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
    usleep(100000);
    MPI_Init(&argc, &argv);
    int ranks;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    usleep((useconds_t)(strtol(argv[1], NULL, 10) * 1000 / ranks));
    MPI_Finalize();
    return 0;
}
