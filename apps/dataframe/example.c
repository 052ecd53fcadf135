/* A tour of the dataframe library, which prints the same on any number of ranks:
 *
 *     mpicc example.c $(pkg-config --cflags --libs mpimeter-frame) -o example && mpirun -n 3 ./example
 */
#include <mpimeter_frame.h>
#include <stdio.h>

/* A status is the same on every rank, so one of them reports it. */
static void check_status(mmf_status status) {
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (status != MMF_OK && rank == 0) {
        fprintf(stderr, "%s\n", mmf_message());
        MPI_Abort(MPI_COMM_WORLD, status);
    }
    if (status != MMF_OK)
        MPI_Barrier(MPI_COMM_WORLD);
}

/* Prints a numeric series that has text labels, and frees it. */
static void print_series(const char *title, mmf_series *series) {
    mmf_series *whole;
    check_status(mmf_collect(series, &whole));
    mmf_array labels = mmf_local_index(whole), values = mmf_local_column(whole, 0);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (size_t i = 0; i < values.length && rank == 0; i++) {
        mmf_value label = mmf_at(&labels, i);
        printf("%s %.*s: %.3g\n", title, (int)label.size, label.text, mmf_number(mmf_at(&values, i)));
    }
    mmf_free(whole);
    mmf_free(series);
}

static const char *sum_values(const mmf_array *values, mmf_value label, mmf_output *output, void *context) {
    (void)label, (void)context;
    double total = 0;
    for (size_t i = 0; i < values->length; i++)
        total += mmf_number(mmf_at(values, i));
    mmf_put(output, mmf_real(total));
    return NULL;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    const char *const cities[] = {"Oslo", "LIMA", "oslo", NULL, "Lima", "OSLO"};
    const int64_t units[] = {2, 4, 6, 8, 10, 12};
    const double revenue[] = {19, 42, 57, 80, 104, 118};
    const mmf_entry entries[] = {{mmf_string("city"), mmf_strings(cities, 6), NULL},
                                 {mmf_string("units"), mmf_integers(units, 6), NULL},
                                 {mmf_string("revenue"), mmf_reals(revenue, 6), NULL}};
    mmf_frame *sales, *lowered, *city, *counts, *totals, *matrix, *row;
    check_status(mmf_from_dict(MPI_COMM_WORLD, entries, 3, MMF_COLUMNS, MMF_WHOLE, MMF_BY_COLUMNS, &sales));

    check_status(mmf_apply(sales, MMF_INDEX, MMF_PIECEWISE, mmf_lowercase, NULL, &lowered));
    check_status(mmf_loc(lowered, mmf_all(), mmf_label(mmf_string("city")), &city));
    check_status(mmf_value_counts(city, NULL, &counts));
    print_series("sales in", counts);

    check_status(
        mmf_drop_in_place(sales, &(mmf_drop_options){.columns = mmf_strings((const char *[]){"city"}, 1)}));
    check_status(mmf_apply(sales, MMF_INDEX, MMF_REDUCE, sum_values, NULL, &totals));
    print_series("total", totals);

    check_status(mmf_corr(sales, MMF_PEARSON, 1, &matrix));
    check_status(mmf_loc_row(matrix, mmf_string("units"), &row));
    print_series("units against", row);

    mmf_free(matrix);
    mmf_free(city);
    mmf_free(lowered);
    mmf_free(sales);
    MPI_Finalize();
    return 0;
}
