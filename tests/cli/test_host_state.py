"""The control measurement, other load, the output's file system, and the flags that a point shows."""
import os
import subprocess
import sys
from pathlib import Path

import pytest
from clusters import read_launches, requires_lab
from conftest import ROOT, read_rows, require_variant, requires_simgrid, run_mpimeter
from runs import make_kernel_launches, make_launch, make_point, write_run

PINGPONG = "run pingpong --sizes 8 --launches 1 --out r".split()
WORDCOUNT = "run wordcount --sizes 64K --ranks 1 --threads 1 --launches 1 --no-reference --out r".split()
requires_load_statistics = pytest.mark.skipif(
    len(os.sched_getaffinity(0)) < 2 or not Path("/proc/self/schedstat").exists(),
    reason="requires two processors and scheduler statistics",
)


def get_shown_flags(run, statistic="median"):
    return {row["flags"] for row in read_rows(run, "--statistic", statistic)}


@requires_load_statistics
@pytest.mark.parametrize("variant", ["c", "mpi4py"])
@pytest.mark.serial
def test_launch_records_control_and_load(variant):
    require_variant("pingpong", variant)
    process = run_mpimeter(
        *PINGPONG, "--fabric", "shm", "--variant", variant, env={"MPIMETER_BUSY_SHARE": "0"}
    )
    (record,) = read_launches("r")
    (host,) = record["hosts"]
    assert 1e-6 < host["control"]["compute"] and 0 <= host["load"] <= 2 * os.cpu_count()
    assert record["flags"] == ["busy-host"] and "Flagged busy-host: other processes" in process.stdout
    assert "rank_states" not in record and "filesystem" not in record


@requires_load_statistics
@requires_lab
@pytest.mark.serial
def test_emulated_hosts_share_the_cache_line_time():
    run_mpimeter(*PINGPONG, "--fabric", "lab")
    first, second = read_launches("r")[0]["hosts"]
    assert first["control"].get("cache_line") == second["control"].get("cache_line")
    assert all(host["control"]["compute"] > 0 and host["load"] >= 0 for host in (first, second))


@requires_simgrid
def test_simulated_launch_has_no_host_state():
    run_mpimeter(*PINGPONG, "--fabric", "sim:crill-ib", env={"MPIMETER_BUSY_SHARE": "0"})
    stored = Path("r/launches.jsonl").read_text()
    assert not any(word in stored for word in ('"control"', "busy-host", "rank_states"))


@requires_load_statistics
@pytest.mark.serial
def test_competing_process_flags_the_launch():
    def bind_to_one_cpu():
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    competitor = subprocess.Popen([sys.executable, "-c", "while True: pass"], preexec_fn=bind_to_one_cpu)
    try:
        arguments = "--variant", "serial", "--budget", 0.3, "--sizes", "1M"
        run_mpimeter(*WORDCOUNT, *arguments, env={"MPIMETER_BUSY_SHARE": "0.2"}, preexec_fn=bind_to_one_cpu)
    finally:
        competitor.kill()
        competitor.wait()
    (record,) = read_launches("r")
    assert "busy-host" in record["flags"] and record["hosts"][0]["load"] > 0.2


def test_invalid_busy_share_is_reported():
    process = run_mpimeter(*PINGPONG, "--fabric", "shm", env={"MPIMETER_BUSY_SHARE": "half"}, status=4)
    assert "MPIMETER_BUSY_SHARE" in process.stderr


@pytest.mark.parametrize("variant", ["serial", "mpi4py"])
def test_kernel_records_output_filesystem(variant):
    require_variant("wordcount", variant)
    run_mpimeter(*WORDCOUNT, "--variant", variant, "--budget", 0.001)
    command = ["df", "--output=fstype", "r"]
    assert read_launches("r")[0]["filesystem"] == subprocess.check_output(command, text=True).split()[-1]


def test_only_network_filesystem_is_shown():
    run = write_run("a", make_kernel_launches(1, filesystem="nfs4"))
    assert "network file system (nfs4)" in run_mpimeter("show", run).stdout
    assert (
        "file system"
        not in run_mpimeter("show", write_run("b", make_kernel_launches(1, filesystem="ext4"))).stdout
    )


@pytest.mark.parametrize(
    "busy_count, expected_statistics",
    [(1, {"mean"}), (4, {"mean"}), (5, {"mean", "median"}), (10, {"mean", "median", "min"})],
)
def test_flag_applies_to_the_statistic_that_it_affects(busy_count, expected_statistics):
    busy = [make_launch([make_point(8, 9e-6)], flags=["busy-host"])] * busy_count
    run = write_run("r", busy + [make_launch([make_point(8, 1e-6)])] * (10 - busy_count))
    for statistic in ("median", "mean", "min"):
        assert get_shown_flags(run, statistic) == {"busy-host" if statistic in expected_statistics else ""}


def make_link_launch(bandwidth, fabric="lab:1gbit"):
    flags = ["above-link-rate"] if bandwidth > 125e6 else []
    return make_launch(
        [make_point(4096, 4096 / bandwidth, volume=4096, flags=flags)], fabric=fabric, link_rate=125e6
    )


def test_above_link_rate_follows_the_shown_value():
    run = write_run("r", [make_link_launch(200e6)] + [make_link_launch(34e6)] * 9)
    assert get_shown_flags(run, "median") == get_shown_flags(run, "mean") == {""}
    assert get_shown_flags(run, "min") == {"above-link-rate"}


@pytest.mark.parametrize(
    "fabric, share, expected_flags",
    [("lab:1gbit", 0.95, ""), ("lab:1gbit", 0.96, "above-link-rate"), ("tcp", 0.99, ""),
     ("tcp", 1.01, "above-link-rate")],
)
def test_link_rate_limit_counts_frame_headers_in_the_emulator(fabric, share, expected_flags):
    assert get_shown_flags(write_run("r", [make_link_launch(share * 125e6, fabric)])) == {expected_flags}


def test_user_program_records_control():
    compiler = os.environ.get("MPICC", "mpicc")
    subprocess.run([compiler, ROOT / "tests/support/programs/sleeper.c", "-o", "my"], check=True)
    run_mpimeter("run", "--ranks", 1, "--launches", 1, "--out", "r", "--", "./my", 1)
    assert read_launches("r")[0]["hosts"][0]["control"]["compute"] > 0
