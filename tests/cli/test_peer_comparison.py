"""`make rivals`, at its small size, with the peers that the tests' own Python has."""
import os
import re
import subprocess
import sys
from pathlib import Path

from conftest import BUILD, ROOT, run_mpimeter


def run_comparison(*cases, **variables):
    paths = {
        "MPIMETER_BUILD": str(BUILD),
        "PYTHONPATH": f"{ROOT}/scripts:{ROOT}/tests/support",
        "RIVAL_PYTHON": "",
        "TMPDIR": os.getcwd(),
    }
    command = [sys.executable, "-B", ROOT / "scripts/peers/compare.py", "--sizes", "small", "--rounds", "1"]
    command += ["--ranks", "1", *cases]
    return subprocess.run(command, env={**os.environ, **paths, **variables}, capture_output=True, text=True)


def test_kernels_and_operations_agree_with_their_peers():
    process = run_comparison("value-counts:quoted", "frame:concat-rows", "compare:runs")
    assert process.returncode == 0, process.stderr
    assert (process.stdout.count(" agree"), process.stdout.count("no peer")) == (3, 1)


def test_output_mismatch_fails_comparison(tmp_path):
    (tmp_path / "table.csv").write_text("key\nNA\nNA\nb\n")
    peer = tmp_path / "peer"
    peer.write_text('#!/bin/sh\n[ "$2" = -c ] || printf "b\\t1\\n" > "$6"\n')
    peer.chmod(0o755)
    process = run_comparison(f"value-counts:{tmp_path}/table.csv", RIVAL_PYTHON=str(peer))
    assert process.returncode == 1 and "WRONG: line 1 is b'NA\\t2\\n'" in process.stdout


def test_every_command_is_a_job():
    commands = set(re.findall(r"^  ([a-z]+)  ", run_mpimeter("--help").stdout, re.MULTILINE)) - {"app"}
    jobs = re.search("the jobs are (.*) and frame", run_comparison("other").stderr)[1].split(", ")
    assert len(commands) > 10 and commands <= set(jobs)


def test_commands_are_timed_and_benchmark_runs_with_peer(tmp_path):
    Path("peer.c").write_text("#include <mpi.h>\nint main(void) { MPI_Init(0, 0); return MPI_Finalize(); }\n")
    subprocess.run([os.environ.get("MPICC", "mpicc"), "peer.c", "-o", "osu_latency"], check=True)
    cases = ("run", "list", "generate:zipf", "trend:history", "baseline:history", "platform:lone-sizes")
    process = run_comparison(*cases, PATH=f"{tmp_path}:{os.environ['PATH']}")
    assert process.returncode == 0, process.stderr
    assert re.search("run pingpong.small .* osu_latency .* not compared", process.stdout)
    assert process.stdout.count("no peer") == len(cases) - 1
