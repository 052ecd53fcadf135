/* rewrite_csv INPUT OUTPUT [INPUT OUTPUT...]: copies each CSV file through the dataframe library, and checks
 * that every rank then reads the new OUTPUT. */
#include "apps/dataframe/mpimeter_frame.h"

#include <stdio.h>
#include <unistd.h>

static void abort_unless(bool condition, const char *path, const char *message) {
    if (condition)
        return;
    fprintf(stderr, "%s: %s\n", path, message);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static mmf_frame *read_frame(const char *path) {
    mmf_frame *frame;
    mmf_status status = mmf_read_csv(MPI_COMM_WORLD, path, nullptr, MMF_BY_ROWS, &frame);
    abort_unless(status == MMF_OK, path, mmf_message());
    return frame;
}

static void copy_csv(const char *input, const char *output) {
    mmf_frame *frame = read_frame(input);
    /* Puts `output`, or its absence, into each host's directory cache. */
    [[maybe_unused]] bool existed = access(output, F_OK) == 0;
    mmf_status status = mmf_write_csv(frame, output, &(mmf_write_options){.no_index = true});
    abort_unless(status == MMF_OK, output, mmf_message());
    mmf_frame *copy = read_frame(output);
    abort_unless(mmf_global_shape(copy).rows == mmf_global_shape(frame).rows, output, "wrong row count");
    mmf_free(copy);
    mmf_free(frame);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    for (int i = 1; i + 1 < argc; i += 2)
        copy_csv(argv[i], argv[i + 1]);
    MPI_Finalize();
    return 0;
}
