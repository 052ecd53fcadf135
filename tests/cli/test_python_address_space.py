"""Python variants under an address-space limit that leaves OpenBLAS no work space."""
import os
import resource
import subprocess
import sys

import pytest
from conftest import BUILD

pytest.importorskip("numpy")

LIBEXEC = BUILD / "libexec/mpimeter"
MIB = 1 << 20
MULTIPLY = """
import mmap, twin, numpy

# Takes all address space but the given number of MiB.
def exhaust_address_space(free_mib):
    reserve, mappings = mmap.mmap(-1, free_mib << 20), []
    try:
        while True:
            mappings.append(mmap.mmap(-1, 1 << 20))
    except OSError:
        reserve.close()
    return mappings

class Multiply(twin.Kernel):
    mpi = False
    uses_blas = True

    def run(self, repetitions):
        mappings = exhaust_address_space(16) if twin.request("exhaust") == "in-run" else []
        print((numpy.ones((200, 200)) @ numpy.ones((200, 200)))[0, 0])

mappings = exhaust_address_space(100) if twin.request("exhaust") == "before-main" else []
twin.main(Multiply)
"""


def run_python(arguments: list[str], limit: int) -> subprocess.CompletedProcess:
    def set_limits() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    environment = {**os.environ, "PYTHONPATH": str(LIBEXEC), "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run([sys.executable, "-B", *arguments], env=environment, preexec_fn=set_limits,
                          capture_output=True, text=True, timeout=120, check=False)


def assert_address_space_failure(result: subprocess.CompletedProcess) -> None:
    assert result.returncode == 4, result.stderr
    assert "mpimeter-error 4 out of memory: NumPy's OpenBLAS needs" in result.stderr


@pytest.mark.parametrize("script", ["dedup_twin.py", "tables_twin.py", "pingpong_twin.py", "objects_twin.py",
                                    "overlap_twin.py"])
def test_numpy_import_fails_under_a_tight_limit(script: str) -> None:
    assert_address_space_failure(run_python([str(LIBEXEC / script)], 180 * MIB))


def test_kernel_fails_if_the_work_space_no_longer_fits() -> None:
    assert_address_space_failure(run_python(["-c", MULTIPLY, "exhaust=before-main"], 1024 * MIB))


def test_workspace_is_reserved_before_the_kernel_allocates() -> None:
    result = run_python(["-c", MULTIPLY, "exhaust=in-run"], 1024 * MIB)
    assert (result.returncode, result.stdout) == (0, "200.0\n"), result.stderr
