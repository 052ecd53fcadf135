"""Properties of the gate's rule, on stored runs with seeded noise."""
import json
import random
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from conftest import PROGRAM, ROOT, run_mpimeter
from runs import make_kernel_launches, make_sweep_launches, write_run

PASS, REGRESSION, BAD_INPUT, UNDECIDED = 0, 1, 2, 3
SEEDS = range(5)


def add_noise(generator, factors, noise=0.01):
    return [factor * generator.lognormvariate(0, noise) for factor in factors]


def make_noisy_kernel(generator, factors, noise=0.01, **fields):
    return make_kernel_launches(1.0, spread=add_noise(generator, factors, noise), **fields)


def make_noisy_kernels(generator, first_factors, count=30):
    """Only the kernel at one rank has `first_factors`."""
    return [
        launch
        for ranks in range(1, count + 1)
        for launch in make_noisy_kernel(generator, first_factors if ranks == 1 else [1] * 10, ranks=ranks)
    ]


def write_baseline(generator, levels, noise=0.01):
    for index, level in enumerate(levels):
        write_run(f"baseline/{index}", make_noisy_kernel(generator, [level] * 10, noise))


def run_compare(candidate, *arguments, status=None):
    arguments = (
        "compare",
        *(arguments or ["--baseline=baseline"]),
        "--candidate",
        candidate,
        "--format=json",
    )
    return json.loads(run_mpimeter(*arguments, status=status).stdout)


@pytest.mark.parametrize("kernel_count", [1, 30])
@pytest.mark.parametrize("slow_count", [2, 3, 4, 6, 9])
def test_intermittent_slowdown_never_passes_and_is_reported(slow_count, kernel_count):
    generator = random.Random(slow_count)
    write_run("baseline", make_noisy_kernels(generator, [1] * 10, kernel_count))
    factors = generator.sample([10] * slow_count + [1] * (10 - slow_count), 10)
    result = run_compare(write_run("candidate", make_noisy_kernels(generator, factors, kernel_count)))
    worst, *others = result["findings"]
    assert result["verdict"] != "pass" and {each["result"] for each in others} <= {"pass"}
    assert (worst["ranks"], worst["intermittent"], worst["slow_launches"]) == (1, True, slow_count)
    assert worst["slow_ratio"] == pytest.approx(10, rel=0.05)


@pytest.mark.parametrize("format_name", ["table", "markdown", "junit"])
def test_intermittent_slowdown_of_a_curve_is_reported_in_each_format(format_name):
    times = {1 << power: 1e-6 * (1 + power) for power in range(12)}
    write_run("a", make_sweep_launches(times, spread=add_noise(random.Random(1), [1] * 10)))
    write_run("b", make_sweep_launches(times, spread=add_noise(random.Random(2), [1] * 7 + [3] * 3)))
    output = run_mpimeter(
        "compare", "--baseline=a", "--candidate=b", "--format", format_name, status=UNDECIDED
    )
    assert "intermittent slowdown: 3 of 10 launches" in " ".join(output.stdout.split())


@pytest.mark.parametrize("rounds, verdict, result", [
    ([[1] * 9 + [10]], "pass", "pass"),
    ([[1] * 8 + [3] * 2, [1] * 10], "pass", "pass"),
    ([[1] * 7 + [3] * 3, [1] * 10, [1] * 10], "undecided", "intermittent"),
    ([[3] * 10, [1] * 10, [1] * 10], "undecided", "intermittent"),
    ([[1] * 4 + [10] * 6] * 3, "regression", "slower"),
    ([[1.2] * 10] * 2, "regression", "slower"),
])
def test_retry_launches_confirm_but_do_not_clear_a_slowdown(rounds, verdict, result):
    generator = random.Random(3)
    write_baseline(generator, [1])
    for index, factors in enumerate(rounds):
        write_run(f"candidate/again-{index}" if index else "candidate", make_noisy_kernel(generator, factors))
    outcome = run_compare("candidate")
    (finding,) = outcome["findings"]
    assert (outcome["verdict"], finding["result"]) == (verdict, result)
    assert finding["candidate_launches"] == 10 * len(rounds)


def test_mild_baseline_tail_does_not_hide_severe_tail():
    generator = random.Random(4)
    write_run("baseline", make_noisy_kernel(generator, [1] * 8 + [1.3] * 2))
    run_compare(write_run("same", make_noisy_kernel(generator, [1] * 8 + [1.3] * 2)), status=PASS)
    run_compare(write_run("severe", make_noisy_kernel(generator, [1] * 7 + [3] * 3)), status=UNDECIDED)


@pytest.mark.parametrize("outlier", [1.09, 3])
@pytest.mark.parametrize("run_count, index", [(2, 0), (2, 1), (3, 0), (3, 1), (9, 0), (9, 4), (9, 8)])
def test_outlier_run_does_not_widen_the_tolerance(run_count, index, outlier):
    generator = random.Random(run_count * 10 + index)
    write_baseline(generator, [outlier if each == index else 1 for each in range(run_count)])
    (finding,) = run_compare(write_run("same", make_noisy_kernel(generator, [1] * 10)), status=PASS)[
        "findings"
    ]
    assert finding["excluded_runs"] == 1 and finding["allowed"] < 1.09
    for factor in (1.1, 2.9):
        run_compare(write_run(str(factor), make_noisy_kernel(generator, [factor] * 10)), status=REGRESSION)


def test_gradual_slowdown_is_regression_against_first_accepted_level():
    generator = random.Random(5)
    write_baseline(generator, [1.03**index for index in range(30)])
    candidate = write_run("candidate", make_noisy_kernel(generator, [1.03**30] * 10))
    assert run_compare(candidate, status=REGRESSION)["findings"][0]["ratio"] == pytest.approx(
        1.03**29, rel=0.02
    )
    output = run_mpimeter(
        "compare", "--baseline=baseline", "--candidate", candidate, status=REGRESSION
    ).stdout
    assert "level first accepted" in " ".join(output.split())


@pytest.mark.parametrize("step", [1.005, 1.01, 1.03, 1.045])
def test_accepting_every_pass_admits_less_than_twice_the_threshold(step):
    generator = random.Random(6)
    write_baseline(generator, [1])
    for index in range(1, 30):
        candidate = write_run("candidate", make_noisy_kernel(generator, [step**index] * 10))
        if run_compare(candidate)["verdict"] != "pass":
            break
        assert step**index < 1.1
        candidate.rename(f"baseline/{index}")
    assert index > 1


def test_accepted_improvement_lowers_the_level():
    generator = random.Random(7)
    write_baseline(generator, [1] + [0.5] * 5)
    run_compare(write_run("candidate", make_noisy_kernel(generator, [1] * 10)), status=REGRESSION)


def test_recurring_second_speed_is_undecided():
    generator = random.Random(8)
    write_baseline(generator, [1, 1, 2, 1, 2, 1])
    run_compare(write_run("known", make_noisy_kernel(generator, [2] * 10)), status=UNDECIDED)
    run_compare(write_run("unknown", make_noisy_kernel(generator, [1.4] * 10)), status=REGRESSION)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("noise", [0.01, 0.1, 1, 2])
def test_pass_implies_a_ratio_below_two_and_noise_is_no_regression(noise, seed):
    generator = random.Random(seed)

    def make_run(factor):
        return [launch for ranks in range(1, 21)
                for launch in make_noisy_kernel(generator, [factor] * 10, noise, ranks=ranks)]

    write_run("baseline", make_run(1))
    unchanged = run_compare(write_run("unchanged", make_run(1)))
    assert unchanged["verdict"] == ("pass" if noise == 0.01 else "undecided")
    slowed = run_compare(write_run("slowed", make_run(5)))
    assert slowed["verdict"] != "pass"
    for finding in unchanged["findings"] + slowed["findings"]:
        assert finding["result"] not in ("pass", "faster") or finding["ratio"] < 2


@pytest.mark.parametrize("noise", [0.01, 0.05, 0.2, 1])
def test_slowdown_at_the_bound_passes_at_most_one_time_in_ten(noise):
    generator = random.Random(9)
    for name, factor in (("baseline", 1), ("candidate", 1.05**2)):
        write_run(name, [launch for ranks in range(1, 501)
                         for launch in make_noisy_kernel(generator, [factor] * 10, noise, ranks=ranks)])
    findings = run_compare("candidate")["findings"]
    assert len(findings) == 500 and sum(each["result"] in ("pass", "faster") for each in findings) <= 50


def test_pass_reports_the_bound():
    write_run("a", make_kernel_launches(1.0))
    write_run("b", make_kernel_launches(1.01))
    assert "ruled out: 1.10" in run_mpimeter("compare", "--baseline=a", "--candidate=b").stdout


@pytest.mark.parametrize("limit", ["latency <= 2 us", "bandwidth >= 4 MB/s"])
@pytest.mark.parametrize("rounds, result, status", [
    ([[1] * 5], "met", PASS),
    ([[1] * 4], "unproven", UNDECIDED),
    ([[1] * 2] * 3, "met", PASS),
    ([[1] * 6 + [3]], "unproven", UNDECIDED),
    ([[1] * 9 + [3]], "met", PASS),
    ([[1] * 7 + [3] * 3], "intermittent", UNDECIDED),
    ([[1] * 7 + [3] * 3, [1] * 10, [1] * 10], "intermittent", UNDECIDED),
    ([[3] * 10, [1] * 6 + [3] * 4], "intermittent", UNDECIDED),
    ([[1] * 4 + [3] * 6], "broken", REGRESSION),
    ([[3]], "broken", REGRESSION),
])
def test_limit_is_met_only_with_evidence(limit, rounds, result, status):
    for index, factors in enumerate(rounds):
        write_run(
            f"candidate/again-{index}" if index else "candidate",
            make_sweep_launches({8: 1e-6}, spread=factors),
        )
    Path("limits.txt").write_text(f"pingpong {limit}\n")
    (check,) = run_compare("candidate", "--limits=limits.txt", "--junit=junit.xml", status=status)["limits"]
    assert (check["result"], check["violations"]) == (result, sum(each.count(3) for each in rounds))
    suite = ElementTree.parse("junit.xml").getroot()
    assert int(suite.get("failures")) == (status == REGRESSION)
    assert int(suite.get("errors")) == (status == UNDECIDED)


@pytest.mark.parametrize(
    "arguments",
    ["--candidate=missing", "--candidate=a --threshold=x", "--unknown", "--candidate=a --report=a/run.jsonl"],
)
def test_failed_comparison_replaces_an_earlier_junit_verdict(arguments):
    write_run("a", make_kernel_launches(1.0))
    write_run("b", make_kernel_launches(1.001))
    run_mpimeter("compare", "--baseline=b", "--candidate=a", "--junit=a/junit.xml")
    process = run_mpimeter(
        "compare", "--baseline=a", *arguments.split(), "--junit=a/junit.xml", status=BAD_INPUT
    )
    assert ElementTree.parse("a/junit.xml").find(".//error").get("message") in process.stderr


def test_usage_error_does_not_overwrite_an_input_that_junit_names():
    Path("limits.xml").write_text("pingpong latency <= 1 s\n")
    run_mpimeter("compare", "--unknown", "--limits", "limits.xml", "--junit", "limits.xml", status=BAD_INPUT)
    assert Path("limits.xml").read_text() == "pingpong latency <= 1 s\n"


def test_rates_script_preserves_stored_control_measurement():
    def make_launches(factor):
        hosts = [{"name": "node1", "control": {"compute": 5e-5 * factor}}]
        return make_sweep_launches(
            {8: 1e-6 * factor}, spread=add_noise(random.Random(factor), [1] * 10), hosts=hosts
        )

    write_run("recording", make_launches(1) + make_launches(1.5))
    command = [sys.executable, "-B", ROOT / "scripts/gate_rates.py", "--program", PROGRAM, "recording"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    row = dict(zip(lines[0].split(" | "), lines[2].split(" | ")))
    assert row["false alarms"] == row["pass outright"] == "0/1 (0.0%)" and row["blamed on the host"] == "1"
