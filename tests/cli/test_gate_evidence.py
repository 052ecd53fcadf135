"""The gate passes only what the launches show."""
import json
import random
import shutil
from pathlib import Path
from typing import Any

import pytest
from conftest import run_mpimeter
from runs import make_kernel_launches, make_sweep_launches, write_run

PASS, REGRESSION, BAD_INPUT, UNDECIDED = 0, 1, 2, 3


def write_kernel_run(name: str, factors: list[float]) -> None:
    generator = random.Random(name)
    write_run(
        name,
        make_kernel_launches(1.0, spread=[factor * generator.lognormvariate(0, 0.01) for factor in factors]),
    )


def write_limit(name: str, text: str) -> str:
    Path(name).write_text(text + "\n")
    return f"--limits={name}"


def compare_runs(*arguments: str, status: int) -> Any:
    return json.loads(run_mpimeter("compare", *arguments, "--format=json", status=status).stdout)


def test_every_limits_file_applies() -> None:
    write_kernel_run("run", [1] * 10)
    violated = write_limit("violated", "wordcount time <= 0.5 s")
    met = write_limit("met", "wordcount time <= 2 s")
    for arguments in [(violated, met), (met, violated)]:
        checks = compare_runs("--candidate=run", *arguments, status=REGRESSION)["limits"]
        assert sorted(check["result"] for check in checks) == ["broken", "met"]
    empty = write_limit("empty", "# nothing")
    assert "holds no limit" in run_mpimeter("compare", "--candidate=run", met, empty, status=BAD_INPUT).stderr


def test_repeated_junit_is_rejected_and_leaves_no_earlier_pass() -> None:
    write_kernel_run("run", [1] * 10)
    arguments = ("compare", "--candidate=run", write_limit("met", "wordcount time <= 2 s"))
    for name in ("a.xml", "b.xml"):
        run_mpimeter(*arguments, "--junit", name, status=PASS)
    assert (
        "--junit is given 2"
        in run_mpimeter(*arguments, "--junit=a.xml", "--junit=b.xml", status=BAD_INPUT).stderr
    )
    assert all("<error" in Path(name).read_text() for name in ("a.xml", "b.xml"))


def test_gate_rejects_repeated_baseline() -> None:
    output = run_mpimeter("gate", "pingpong", "--baseline=a", "--baseline=b", status=BAD_INPUT)
    assert "--baseline is given 2" in output.stderr


@pytest.mark.parametrize("baseline", ["run", "copy", "nightly"])
def test_run_compared_with_itself_is_undecided(baseline: str) -> None:
    write_kernel_run("run", [1] * 10)
    shutil.copytree("run", "copy")
    run_mpimeter("baseline", "accept", "nightly", "run")
    result = compare_runs("--baseline", baseline, "--candidate=run", status=UNDECIDED)
    assert not result["findings"] and [gap["result"] for gap in result["not_judged"]] == ["same run"]


@pytest.mark.parametrize("baseline_slow_count, baseline_count, slow_count, launch_count, result", [
    (0, 30, 1, 3, "intermittent"),
    (0, 10, 1, 4, "intermittent"),
    (0, 10, 1, 5, "intermittent"),
    (0, 10, 1, 10, "pass"),
    (0, 1000, 1, 10, "pass"),
    (0, 10, 2, 11, "intermittent"),
    (0, 100, 19, 100, "intermittent"),
    (0, 100, 6, 100, "intermittent"),
    (0, 100, 5, 100, "pass"),
    (3, 100, 19, 100, "intermittent"),
    (15, 100, 19, 100, "pass"),
])
def test_slow_launch_fraction_above_baseline_is_undecided(
    baseline_slow_count: int, baseline_count: int, slow_count: int, launch_count: int, result: str
) -> None:
    write_kernel_run("a", [100] * baseline_slow_count + [1] * (baseline_count - baseline_slow_count))
    write_kernel_run("b", [100] * slow_count + [1] * (launch_count - slow_count))
    verdict = compare_runs("--baseline=a", "--candidate=b", status=PASS if result == "pass" else UNDECIDED)
    assert [finding["result"] for finding in verdict["findings"]] == [result]


@pytest.mark.parametrize("slow_count, launch_count, result", [
    (1, 5, "unproven"), (1, 10, "met"), (2, 11, "intermittent"), (10, 100, "met"), (19, 100, "intermittent")])
def test_limit_allows_one_violation_in_ten(slow_count: int, launch_count: int, result: str) -> None:
    write_kernel_run("run", [100] * slow_count + [1] * (launch_count - slow_count))
    limit = write_limit("limits", "wordcount time <= 1.1 s")
    verdict = compare_runs("--candidate=run", limit, status=PASS if result == "met" else UNDECIDED)
    assert [check["result"] for check in verdict["limits"]] == [result]


@pytest.mark.parametrize("levels", [(1, 3, 3), (3, 1, 3), (3, 3, 1), (1, 3, 3, 3, 3)])
def test_inconsistent_first_runs_pass_only_the_faster_speed(levels: tuple[float, ...]) -> None:
    for index, level in enumerate(levels):
        write_kernel_run(f"baseline/{index}", [level] * 10)
    write_kernel_run("slow", [3] * 10)
    write_kernel_run("fast", [1] * 10)
    (finding,) = compare_runs("--baseline=baseline", "--candidate=slow", status=UNDECIDED)["findings"]
    assert (finding["result"], finding["fast_run"]) == ("inconsistent", f"baseline/{levels.index(1)}")
    table = run_mpimeter("compare", "--baseline=baseline", "--candidate=slow", status=UNDECIDED).stdout
    assert finding["fast_run"] in table and finding["slow_run"] in table
    compare_runs("--baseline=baseline", "--candidate=fast", status=PASS)


@pytest.mark.parametrize("sizes, unmeasured", [
    ("8:1K", []), ("16:64", []), ("8", []), ("8:2K", [(2048, 2048)]),
    ("1:64M", [(1, 4), (2048, 64 << 20)])])
def test_unmeasured_end_of_a_size_range_is_reported(sizes: str, unmeasured: list[tuple[int, int]]) -> None:
    write_run("run", make_sweep_launches({1 << power: 1e-6 for power in range(3, 11)}, spread=[1] * 10))
    limit = write_limit("limits", f"pingpong bytes={sizes} latency <= 1 s")
    checks = compare_runs("--candidate=run", limit, status=UNDECIDED if unmeasured else PASS)["limits"]
    unmet = [(check["bytes"], check["last_bytes"]) for check in checks if check["result"] != "met"]
    assert unmet == unmeasured
