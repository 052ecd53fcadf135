"""The limits of docs/limits.md, and the cost of inputs that reach them."""
import importlib
import os
import re
from pathlib import Path

import pytest
from conftest import ROOT, read_rows, run_mpimeter
from resources import DRY_RUN, MIB, run_with_limits, write_file, write_repeated_text, write_sparse_file
from runs import make_kernel_launches, make_launch, make_point, make_sweep_launches, write_run


def format_number_list(count):
    return ",".join(map(str, range(1, count + 1)))


def write_nested_suites(depth, width):
    for level in range(depth):
        write_file(f"s{level}", f"s{level + 1}\n" * width)
    write_file(f"s{depth}", "--note leaf\n")
    return "s0"


def write_oversized_run():
    write_sparse_file(write_run("a", []) / "launches.jsonl", 1024 * MIB + 1)
    return "a"


def write_nested_run():
    write_file(write_run("a", []) / "launches.jsonl", '{"a":' * 100000 + "\n")
    return "a"


def write_host_file(count, times=1):
    return write_file("hosts", "".join(f"node{number}.invalid\n" for number in range(count)) * times)


def prepare_import(text):
    return "import", write_file("a.csv", text), "--out", "out"


LIMIT_VIOLATIONS = {
    "size": (lambda: ("run", "pingpong", "--sizes", "1025T"), "limit of 1024T"),
    "list": (lambda: ("run", "pingpong", "--sizes", format_number_list(4097)), "limit of 4096"),
    "ranks": (lambda: ("run", "barrier", "--ranks", 1048577, *DRY_RUN), "1 to 1048576"),
    "threads": (lambda: ("run", "wordcount", "--threads", 1025, *DRY_RUN), "1 to 1024"),
    "launches": (lambda: ("run", "barrier", "--launches", 100001), "1 to 100000"),
    "jobs": (
        lambda: (
            "run",
            "wordcount",
            "--ranks",
            format_number_list(4096),
            "--threads",
            format_number_list(1024),
            "--fit",
            *DRY_RUN,
        ),
        "limit of 20000 jobs",
    ),
    "suite": (lambda: ("run", write_sparse_file("s", MIB + 1)), "limit of 1 MiB"),
    "infinite suite": (lambda: ("run", "/dev/zero"), "limit of 1 MiB"),
    "suite depth": (lambda: ("run", write_nested_suites(8, 1)), "more than 8 deep"),
    "suite lines": (lambda: ("run", write_nested_suites(7, 100)), "limit of 10000 lines"),
    "suite words": (lambda: ("run", write_file("s", "barrier" + " --a b" * 100000)), "limit of 1000 words"),
    "suite entries": (
        lambda: ("run", write_file("s", "barrier bcast\n" * 5001)),
        "limit of 10000 benchmarks",
    ),
    "host file": (
        lambda: ("run", "--hostfile", write_sparse_file("h", 16 * MIB + 1), *DRY_RUN),
        "limit of 16 MiB",
    ),
    "hosts": (lambda: ("run", "--hostfile", write_host_file(16385), *DRY_RUN), "limit of 16384"),
    "slots": (lambda: ("run", "--hosts", "a.invalid:65537", *DRY_RUN), "1 to 65536"),
    "limits file": (
        lambda: ("compare", "--candidate", "a", "--limits", write_sparse_file("l", MIB + 1)),
        "limit of 1 MiB",
    ),
    "log": (lambda: ("import", write_sparse_file("log", 64 * MIB + 1)), "limit of 64 MiB"),
    "run": (lambda: ("show", write_oversized_run()), "limit of 1 GiB"),
    "run depth": (lambda: ("show", write_nested_run()), "depth"),
    "link rate": (
        lambda: ("show", write_run("a", make_sweep_launches({8: 1.0}, link_rate=1e31))),
        "1e-30 and 1e+30",
    ),
    "imported time": (
        lambda: prepare_import("seconds\n1.7e18\n"),
        "line 2: 'seconds' needs a positive time, from",
    ),
    "columns": (lambda: prepare_import("seconds" + ",a" * MIB), "limit is 1048576"),
    "row": (
        lambda: ("app", "corr", write_repeated_text("t", 'a,b\n1,"', "x" * MIB, 257), "--ranks", 1),
        "limit of 256 MiB",
    ),
    "decoded table": (
        lambda: ("app", "corr", write_sparse_file("t", 4096 * MIB + 1), "--encoding", "latin1"),
        "limit of 4 GiB",
    ),
    "matrix": (
        lambda: (
            "app",
            "corr",
            write_file("t", f"c{format_number_list(65537)}\n{format_number_list(65537)}\n"),
            "--ranks",
            1,
        ),
        "limit of 32 GiB a rank",
    ),
    "stop list": (
        lambda: ("app", "dedup", write_file("a", "x"), "--stopwords", write_sparse_file("s", 64 * MIB + 1)),
        "limit of 64 MiB",
    ),
}


@pytest.mark.parametrize("call, message", LIMIT_VIOLATIONS.values(), ids=LIMIT_VIOLATIONS)
def test_input_above_limit_is_rejected_in_one_line_within_resource_limits(call, message):
    stderr = run_with_limits(*call(), status=2, memory=2048 * MIB).stderr
    Path("t").unlink(missing_ok=True)  # pytest keeps tmp_path, and this file is large
    assert message in stderr and stderr.count("\n") == 1


@pytest.mark.skipif("MPIMETER_HUGE" not in os.environ, reason="writes 2 GiB; `make check-huge` runs it")
def test_text_without_a_space_is_rejected_once_the_limit_is_read():
    os.truncate(write_repeated_text("t", "", "x" * MIB, 2049), 64 << 30)
    try:
        stderr = run_with_limits(
            "app", "wordcount", "t", "--ranks", 1, status=2, memory=5120 * MIB, seconds=30
        ).stderr
    finally:
        os.unlink("t")
    assert "t has over 2 GiB without a space after byte offset 0" in stderr and stderr.count("\n") == 1


OUT_OF_RANGE_POINTS = {
    "median": make_point(8, 1e308),
    "mean": make_point(8, median=1, mean=1e31),
    "min": make_point(8, median=1, min=1e-31),
    "volume": make_point(8, 1e-6, volume=5e-324),
    "resolution": make_point(8, 1e-6, resolution=1e308),
    "time.sort": make_point(8, 1e-6, values={"time.sort": [-1e201, "s"]}),
}


@pytest.mark.parametrize("name", OUT_OF_RANGE_POINTS)
def test_out_of_range_value_is_rejected_with_its_location(name):
    write_run(
        "a",
        [
            make_launch([make_point(8, 1e-6)]),
            make_launch([make_point(1, 1e-6), make_point(2, 1e-6), OUT_OF_RANGE_POINTS[name]]),
        ],
    )
    stderr = run_mpimeter("show", "a", status=2).stderr
    assert f"a/launches.jsonl, line 2 is damaged (in point 3, '{name}' is " in stderr
    assert "beyond the limits" in stderr


def test_values_at_range_limits_are_plotted():
    ends = (1.1e-30, 0.9e30)
    launches = [
        make_launch(
            [make_point(8, seconds, volume=volume), make_point(64, volume, volume=seconds)], fabric=fabric
        )
        for fabric, seconds, volume in (("shm", *ends), ("tcp", *reversed(ends)))
    ]
    for ranks, seconds, value in zip((1, 16), ends, (1.1e-200, 1e200)):
        launches += make_kernel_launches(seconds, ranks, values={"time.sort": [value, "s"]})
    run_mpimeter("report", write_run("a", launches), "--out", "page")
    scripts = list(Path("page/figures").glob("*.gp"))
    assert len(scripts) > 5 and all(script.with_suffix(".svg").stat().st_size for script in scripts)
    assert not re.search(r"\b(inf|nan)\b", Path("page/index.html").read_text())


def test_logs_with_extreme_values_import_as_valid_runs():
    maximum, minimum = "9" * 15, "0." + "0" * 14 + "1"
    log = "".join(
        f"# OSU MPI {test} Test\n# Size\n{size} {result}\n"
        for size in (1, maximum)
        for test in ("Latency", "Bi-Directional Bandwidth")
        for result in (minimum, f"{maximum}.{maximum}")
    )
    path = write_file("log", f"{log}2 9{maximum}.{maximum}\n")
    stderr = run_mpimeter("import", path, "--tables", "launches", "--out", "a").stderr
    assert "imported 8 launches" in stderr and "line 25: skipped" in stderr
    assert {row["launches"] for row in read_rows("a")} == {"2"}


def test_largest_host_file_is_read_within_resource_limits():
    arguments = (
        "run",
        "barrier",
        "--fabric",
        "auto",
        "--ranks",
        2,
        "--hostfile",
        write_host_file(16384, 50),
        *DRY_RUN,
    )
    assert "node1.invalid" in run_with_limits(*arguments, status=0).stdout


def test_many_points_are_shown_within_resource_limits():
    counts = range(1, 12001)
    launches = [make_launch([make_point(size, 1.0) for size in reversed(counts)])]
    launches += [each for ranks in counts for each in make_kernel_launches(1 / ranks, ranks, spread=[1])]
    launches += [make_launch([make_point(8, 1.0)], benchmark=f"b{number}") for number in counts]
    output = run_with_limits("show", write_run("a", launches), "--format", "csv", status=0, seconds=5).stdout
    assert output.count(",time,s,") == 3 * len(counts)


@pytest.mark.parametrize("shape, count", [("variants", 3000), ("own-phases", 3000), ("phases", 40000),
                                          ("lone-sizes", 20000)])
def test_run_large_in_one_dimension_is_analysed_within_resource_limits(shape, count, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts/peers")
    run = write_run("a", importlib.import_module("large_runs").DIMENSIONS[shape](count))
    assert (
        "Findings"
        in run_with_limits("trend" if shape == "lone-sizes" else "show", run, status=0, seconds=4).stdout
    )


def test_long_header_is_not_copied_into_every_launch():
    text = f"# OSU MPI Latency Test {'x' * MIB}\n# Send Buffer on {'(' * MIB}\n# Size\n" + "1 1.00\n" * 2000
    assert (
        "imported 2000 launches"
        in run_with_limits("import", write_file("log", text), "--out", "a", status=0).stderr
    )
