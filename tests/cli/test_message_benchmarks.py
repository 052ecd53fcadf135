"""The message benchmarks and their Python variants, through the command line."""
import json
import math
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BUILD, ROOT, read_rows, require_variant, run_mpimeter

QUICK = ("--fabric", "shm", "--launches", 1, "--budget", 0.0005, "--out", "run")
LIBEXEC = BUILD / "libexec/mpimeter"


def measure_points(*arguments):
    """{(benchmark, variant, input, bytes): {metric: value}}"""
    run_mpimeter("run", *arguments, *QUICK)
    points = {}
    for row in read_rows("run"):
        key = row["benchmark"], row["variant"], row["input"], int(row["bytes"])
        points.setdefault(key, {})[row["metric"]] = float(row["value"])
    return points


def test_bandwidth_is_payload_over_time_and_counts_both_directions_of_bistream():
    require_variant("pingpong", "mpi4py")
    points = measure_points("pingpong", "stream", "bistream", "--variant", "c,mpi4py", "--sizes", "0,1001")
    assert len(points) == 8
    for (benchmark, _, _, size), metrics in points.items():
        payload = size * (2 if benchmark == "bistream" else 1)
        assert metrics.get("bandwidth", 0) * metrics["time"] == pytest.approx(payload, rel=1e-3)


def test_collectives_skip_unsupported_sizes_and_report_no_bandwidth():
    points = measure_points("barrier", "allreduce", "alltoall", "--ranks", 3, "--sizes", "5,16")
    assert {(key[0], key[3]) for key in points} == {
        ("barrier", 0), ("allreduce", 16), ("alltoall", 5), ("alltoall", 16)}
    assert all(set(metrics) == {"time"} for metrics in points.values())


def test_objects_record_phases_and_wire_bytes():
    require_variant("objects", "msgpack", "mpi4py-pickle")
    points = measure_points("objects", "--input", "doubles", "--sizes", 8000)
    wire_bytes = {key[1]: metrics["wire_bytes"] for key, metrics in points.items()}
    assert 9000 < wire_bytes.pop("mpi4py-pickle") < 9100
    assert wire_bytes == {
        "buffer": 8000,
        "datatype": 8004,
        "pack": 8004,
        "msgpack": 9003,
        "mpi4py-buffer": 8000,
    }
    for (_, variant, _, _), metrics in points.items():
        parts = {"transfer"} if "buffer" in variant else {"pack", "transfer", "unpack"}
        assert {name[5:] for name in metrics if name.startswith("time.")} == parts


def test_pickled_map_passes_verification():
    require_variant("objects", "mpi4py-pickle")
    points = measure_points(
        "objects", "--variant", "mpi4py-pickle", "--input", "word-counts", "--sizes", "8,24,4K"
    )
    assert len(points) == 3


@pytest.mark.serial
def test_overlap_follows_from_the_three_raw_times():
    require_variant("overlap", "mpi4py")
    points = measure_points("overlap", "--sizes", "64K")
    assert {key[1] for key in points} == {"plain", "polling", "blocking", "mpi4py"}
    for metrics in points.values():
        parts = metrics["time.transfer"], metrics["time.compute"]
        saved = sum(parts) - metrics["time"]
        assert math.isclose(metrics["overlap"], saved / min(parts), rel_tol=1e-3, abs_tol=1e-3)
        assert metrics["time.transfer"] < metrics.get("time.transfer-and-pause", math.inf)


def test_links_measures_each_pair_once():
    points = measure_points("links", "--ranks", 5, "--sizes", 8)
    pairs = sorted(tuple(re.findall(r"rank (\d)", key[2])) for key in points)
    assert pairs == [(str(a), str(b)) for a in range(5) for b in range(a + 1, 5)]
    assert len(json.loads(Path("run/launches.jsonl").read_text())["points"]) == 10


@pytest.mark.parametrize("arguments", [["bcast"], ["objects"], ["pingpong", "--variant", "mpi4py"]])
def test_unsupported_size_is_rejected_before_launch(arguments):
    require_variant(arguments[0], *arguments[2:])
    assert "at most" in run_mpimeter("run", *arguments, "--sizes", "8,2G", *QUICK, status=2).stderr
    assert not Path("run").exists()


@pytest.mark.parametrize(
    "arguments", [["stream", "--sizes", "1T"], ["alltoall", "--sizes", "1G", "--ranks", 99]]
)
def test_buffers_beyond_the_memory_are_rejected_before_any_launch(arguments):
    assert "of memory" in run_mpimeter("run", *arguments, *QUICK, status=2).stderr


@pytest.mark.skipif(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") < 9 << 30, reason="little memory")
def test_pingpong_accepts_sizes_above_two_gibibytes():
    assert "sizes=2147483649" in run_mpimeter("run", "pingpong", "--sizes", 2**31 + 1, "--dry-run").stdout


def run_documented_kernel(*arguments):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/adding-a-benchmark.md").read_text(), re.S)[1]
    command = [sys.executable, "-B", "-c", "import twin\n" + example, *arguments]
    return subprocess.run(command, env={"PYTHONPATH": LIBEXEC}, capture_output=True, text=True)


def test_documented_kernel_writes_output_and_records():
    Path("in").write_text("a\nb\n")
    assert run_documented_kernel("input=in", "output=out", "records=records", "budget=0.001").returncode == 0
    assert Path("out").read_text() == "2\n"
    ranks, output, point, state = map(json.loads, Path("records").read_text().splitlines())
    assert output["filesystem"] and state["rank_states"][0]["compute"] > 0
    assert len(ranks["placement"]) == 1 and min(point["seconds"]) > 0
    assert {"time.read", "time.write", "split.io", "memory"} <= set(point["values"])


def test_failed_python_variant_reports_error_and_leaves_no_files():
    Path("in").write_text("a\n")
    Path("out").mkdir()
    process = run_documented_kernel("input=in", "output=out")
    assert process.returncode == 4
    assert "\nmpimeter-error 4 cannot write out: Is a directory\n" in process.stderr
    assert sorted(path.name for path in Path().iterdir()) == ["in", "out"]
