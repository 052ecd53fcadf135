"""Message benchmarks under tests/support/programs/message_faults.c, which intercepts their MPI calls."""
import os
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from clusters import read_launches
from conftest import ROOT, require_variant, run_mpimeter

ONE_LAUNCH = ("--launches", 1, "--budget", 0.0005, "--out", "r")


@pytest.fixture(name="fault_library", scope="module")
def build_fault_library(tmp_path_factory):
    path = tmp_path_factory.mktemp("faults") / "faults.so"
    command = [os.environ.get("MPICC", "mpicc"), "-shared", "-fPIC", "-D_GNU_SOURCE", "-o", path]
    subprocess.run([*command, ROOT / "tests/support/programs/message_faults.c", "-ldl"], check=True)
    return str(path)


@pytest.mark.parametrize("benchmark", ["bcast", "allreduce", "allgather", "alltoall"])
def test_collective_connects_only_in_its_first_untimed_batch(benchmark, fault_library):
    env = {"LD_PRELOAD": fault_library, "TEST_FAULT": "connect"}
    run_mpimeter("run", benchmark, "--fabric", "tcp", "--ranks", 11, "--sizes", "8,64K", *ONE_LAUNCH, env=env)
    connect_counts = Counter()
    for position, count in map(str.split, Path("intervals").read_text().splitlines()):
        connect_counts[position] += int(count)
    assert "later" in connect_counts and connect_counts["later"] == 0
    assert benchmark not in ("bcast", "alltoall") or connect_counts["first"] > 0


@pytest.mark.parametrize(
    "benchmark, variant",
    [("pingpong", "c"), ("pingpong", "mpi4py"), ("overlap", "mpi4py"), ("objects", "mpi4py-pickle")],
)
def test_messages_dropped_after_the_first_fail_the_launch(benchmark, variant, fault_library):
    require_variant(benchmark, variant)
    arguments = ["--input", "doubles"] if benchmark == "objects" else []
    env = {"LD_PRELOAD": fault_library, "TEST_FAULT": "drop"}
    arguments += ["--variant", variant, "--fabric", "shm", "--sizes", "8K"]
    run_mpimeter("run", benchmark, *arguments, *ONE_LAUNCH, env=env, status=4)
    (point,) = read_launches("r")[0]["points"]
    assert "median" not in point
    assert any(message in point["error"] for message in ("wrong data", "other values", "objects_twin.py"))
