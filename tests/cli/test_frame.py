"""The dataframe library as users link it, and against pandas."""
import os
import shlex
import shutil
import subprocess
import sys
import tempfile

import pytest
from conftest import BUILD, ROOT

ENVIRONMENT = {
    **os.environ,
    "MPIMETER_BUILD": str(BUILD),
    "PYTHONPATH": str(ROOT / "scripts"),
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


def get_output(*command, **variables):
    options = dict(stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=240)
    process = subprocess.run(command, env={**ENVIRONMENT, **variables}, **options)
    assert process.returncode == 0, process.stderr
    return process.stdout


def run_mpi_program(ranks, *command):
    # Concurrent mpirun processes race to create and remove a shared session directory.
    with tempfile.TemporaryDirectory() as session_directory:
        options = ["--oversubscribe", "--bind-to", "none", "-n", str(ranks)]
        return get_output("mpirun", *options, *command, TMPDIR=session_directory)


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_chains_of_operations_equal_pandas(ranks):
    run_mpi_program(
        ranks, sys.executable, "-B", ROOT / "tests/support/frame_chains.py", str(1000 * ranks), "150"
    )


def test_chains_on_long_frames_equal_pandas():
    run_mpi_program(2, sys.executable, "-B", ROOT / "tests/support/frame_chains.py", "0", "8", "9000")


def test_example_builds_against_a_moved_installation(tmp_path):
    for directory in "lib", "include":
        shutil.copytree(BUILD / directory, tmp_path / "moved" / directory)
    shutil.copy(ROOT / "apps/dataframe/example.c", tmp_path)
    path = str(tmp_path / "moved/lib/pkgconfig")
    flags = shlex.split(
        get_output("pkg-config", "--cflags", "--libs", "mpimeter-frame", PKG_CONFIG_PATH=path)
    )
    assert str(BUILD) not in " ".join(flags)
    compiler = shlex.split(os.environ.get("MPICC", "mpicc"))
    get_output(*compiler, "-std=c11", "-pedantic", "-Wall", "-Werror", "example.c", *flags, "-o", "example")
    for ranks in 1, 3:
        assert run_mpi_program(ranks, "./example").splitlines() == [
            "sales in oslo: 3",
            "sales in lima: 2",
            "total units: 42",
            "total revenue: 420",
            "units against units: 1",
            "units against revenue: 0.998",
        ]


def test_library_exports_only_its_own_prefix():
    symbols = get_output("nm", "-D", "--defined-only", BUILD / "lib/libmpimeter-frame.so").split()[2::3]
    assert "mmf_corr" in symbols and all(name.startswith("mmf_") for name in symbols)


def test_only_corr_loads_openblas():
    assert "openblas" not in get_output("readelf", "-d", BUILD / "libexec/mpimeter/tables")
