"""A failed allocation in any process or thread gives exit status 4 and one message."""
import os
import re
import resource

import pytest
from conftest import requires_memory_limits
from resources import MIB, run_with_limits, write_file, write_sparse_file
from runs import write_run

pytestmark = requires_memory_limits


def assert_out_of_memory(process):
    assert re.fullmatch("mpimeter: out of memory[^\n]*\n", process.stderr) and not process.stdout


def test_driver_reports_out_of_memory_once():
    for name in "ab":
        write_file(write_run(name, []) / "launches.jsonl", '{"a": [' + "[]," * MIB + "[]]}\n")
    assert_out_of_memory(run_with_limits("show", "a", "b", status=4, memory=64 * MIB))


@pytest.mark.parametrize("options", [("--ranks", 2), ("--ranks", 1, "--threads", 2),
                                     ("--ranks", 2, "--variant", "mpi4py")])
def test_nonzero_rank_or_thread_reports_out_of_memory_once(options):
    if "mpi4py" in options:
        pytest.importorskip("mpi4py")
    write_sparse_file("books/a", 2048 * MIB)
    write_sparse_file("books/b", 2048 * MIB)
    arguments = ("app", "wordcount", "books", "--encoding", "latin1", "--out", "answer", *options)
    assert_out_of_memory(run_with_limits(*arguments, status=4))
    assert os.listdir() == ["books"]


def test_corr_fails_if_blas_buffers_exceed_memory_limit():
    """Under RLIMIT_DATA, unlike RLIMIT_AS, MPI_Init still succeeds."""
    table = write_file("t.csv", "a,b\n1,2\n2,3\n4,9\n")
    assert_out_of_memory(
        run_with_limits(
            "app", "corr", table, status=4, memory=120 * MIB, memory_resource=resource.RLIMIT_DATA
        )
    )
