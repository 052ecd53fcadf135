/* The tables of launchers and MPI implementations, including the entries that this build does not use. */
#include "harness/launchers/launcher.h"
#include "harness/util/scope.h"
#include "tests/support/testing.h"

static void assert_position(RankScope scope, int expected_index, int expected_count) {
    RankPosition position = launcher_get_rank_position(scope);
    assert_int_equal(position.index, expected_index);
    assert_int_equal(position.count, expected_count);
}

TEST(rank_position_prefers_mpirun_variables_to_slurm_variables) {
    clearenv();
    assert_position(RANK_SCOPE_HOST, 0, 1);
    setenv("SLURM_LOCALID", "2", 1);
    assert_position(RANK_SCOPE_HOST, 2, 3);
    setenv("MPIMETER_RANKS_PER_HOST", "8", 1);
    assert_position(RANK_SCOPE_HOST, 2, 8);
    setenv("MPI_LOCALRANKID", "3", 1);
    setenv("MPI_LOCALNRANKS", "5", 1);
    assert_position(RANK_SCOPE_HOST, 3, 5);
    setenv("OMPI_COMM_WORLD_LOCAL_RANK", "1", 1);
    setenv("OMPI_COMM_WORLD_LOCAL_SIZE", "4", 1);
    assert_position(RANK_SCOPE_HOST, 1, 4);
    assert_position(RANK_SCOPE_WORLD, 0, 1);
    setenv("PMI_RANK", "9", 1);
    setenv("PMI_SIZE", "16", 1);
    assert_position(RANK_SCOPE_WORLD, 9, 16);
}

static const MpiImplementation *find_implementation(const char *abi) {
    EACH_MPI_IMPLEMENTATION(mpi) {
        if (text_equals(mpi->abi, abi))
            return mpi;
    }
    abort();
}

TEST(open_mpi_version_is_parsed_from_launcher_and_mpi4py) {
    const MpiImplementation *open_mpi = find_implementation("openmpi");
    assert_int_equal(open_mpi->parse_version("mpirun (Open MPI) 5.0.7"), 5);
    assert_int_equal(open_mpi->parse_version("mpiexec (OpenRTE) 4.1.4"), 4);
    assert_int_equal(open_mpi->parse_version("Open MPI 4\n"), 4);
    assert_int_equal(open_mpi->parse_version("HYDRA build details:"), 0);
    assert_int_equal(open_mpi->parse_version("MPICH 4\n"), 0);
}

TEST(mpich_is_pinned_through_both_ucx_and_libfabric) {
    const MpiImplementation *mpich = find_implementation("mpich");
    AUTO(strings_free) Strings settings = {};
    mpich->add_transport_settings(TRANSPORT_SOCKETS, &settings);
    mpich->add_adapter_settings(TRANSPORT_SOCKETS, "eth1", &settings);
    AUTO_FREE char *text = strings_join(&settings, " ");
    assert_string_equal(
        text, "MPIR_CVAR_NOLOCAL=1 UCX_TLS=tcp,self FI_PROVIDER=tcp UCX_NET_DEVICES=eth1 FI_TCP_IFACE=eth1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(open_mpi_version_is_parsed_from_launcher_and_mpi4py),
        cmocka_unit_test(mpich_is_pinned_through_both_ucx_and_libfabric),
        cmocka_unit_test(rank_position_prefers_mpirun_variables_to_slurm_variables)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
