import json
import random
from pathlib import Path
from xml.etree import ElementTree

import pytest
from conftest import run_mpimeter
from runs import make_kernel_launches, make_launch, make_point, make_sweep_launches, write_run

SIZES = [1 << power for power in range(21)]
PASS, REGRESSION, BAD_INPUT, UNDECIDED = 0, 1, 2, 3


def make_noisy_launches(name, factor=lambda size: 1, count=10, **fields):
    """Ping-pong with 1% of noise in each launch and 2% in each point, seeded by the name."""
    noise = random.Random(name)
    launches = []
    for level in [noise.gauss(1, 0.01) for _ in range(count)]:
        times = {size: (1e-6 + size / 1e10) * level * factor(size) * noise.gauss(1, 0.02) for size in SIZES}
        launches += make_sweep_launches(times, spread=[1], **fields)
    return launches


def write_noisy_run(name, *arguments, **fields):
    return write_run(name, make_noisy_launches(name, *arguments, **fields))


def run_compare(baseline, candidate, *arguments, status):
    baseline = baseline if isinstance(baseline, list) else [baseline]
    arguments = ("compare", "--baseline", *baseline, "--candidate", candidate, *arguments, "--format", "json")
    return json.loads(run_mpimeter(*arguments, status=status).stdout)


def select_findings(result, outcome):
    return [(f["span"], f["bytes"]) for f in result["findings"] if f["result"] == outcome]


def test_noise_and_a_slowdown_below_the_threshold_pass():
    assert run_compare(write_noisy_run("a"), write_noisy_run("b"), status=PASS)["verdict"] == "pass"
    run_compare("a", write_noisy_run("c", lambda size: 1.03), status=PASS)
    run_compare("a", "c", "--threshold", "1%", status=REGRESSION)


def test_slowdown_of_whole_curve_is_reported_with_interval():
    result = run_compare(write_noisy_run("a"), write_noisy_run("b", lambda size: 1.08), status=REGRESSION)
    whole = next(f for f in result["findings"] if f["span"] == "curve")
    assert whole["result"] == "slower" and 1.04 < whole["low"] < 1.08 < whole["high"] < 1.12


def test_point_slowdown_is_listed_first_and_improvements_are_listed():
    result = run_compare(
        write_noisy_run("a"),
        write_noisy_run("b", lambda size: {4096: 1.4, 8: 0.5}.get(size, 1)),
        status=REGRESSION,
    )
    assert select_findings(result, "slower") == [("point", 4096)]
    assert select_findings(result, "faster") == [("point", 8)]
    assert result["findings"][0]["bytes"] == 4096


def test_slowdown_of_large_sizes_is_reported_as_band():
    result = run_compare(
        write_noisy_run("a"),
        write_noisy_run("b", lambda size: 1.1 if size >= 16384 else 1),
        status=REGRESSION,
    )
    assert ("band", 16384) in select_findings(result, "slower")


def test_kernel_is_evaluated_at_each_rank_count():
    write_run("a", make_kernel_launches(2.0) + make_kernel_launches(1.0, ranks=2))
    write_run("b", make_kernel_launches(2.0) + make_kernel_launches(1.2, ranks=2))
    findings = run_compare("a", "b", status=REGRESSION)["findings"]
    assert [(f["ranks"], f["result"]) for f in findings] == [(2, "slower"), (1, "pass")]


def test_slowdown_within_the_baseline_drift_is_undecided_and_a_larger_one_is_a_regression():
    levels = [1, 1.01, 0.99, 1.1, 1, 1.09, 1.02]
    history = [write_noisy_run(f"h/{i}", lambda size: level) for i, level in enumerate(levels)]
    run_compare(history[0], write_noisy_run("bad", lambda size: 1.1), status=REGRESSION)
    assert ("curve", 1) in select_findings(run_compare("h", "bad", status=UNDECIDED), "drift")
    run_compare(history, write_noisy_run("usual"), status=PASS)
    run_compare(history, write_noisy_run("worse", lambda size: 1.25), status=REGRESSION)


def test_outlier_run_in_long_history_hides_no_regression():
    history = [write_noisy_run(f"h/{i}", lambda size: 3 if i == 4 else 1) for i in range(12)]
    run_compare(history, write_noisy_run("slow", lambda size: 1.1), status=REGRESSION)


def test_candidate_is_excluded_from_its_history():
    write_noisy_run("h/1")
    write_noisy_run("h/2")
    write_noisy_run("h/3", lambda size: 1.2)
    assert run_compare("h", "h/3", status=REGRESSION)["baseline"] == ["h/1", "h/2"]


def test_duplicate_runs_count_once_and_candidate_copy_is_excluded():
    run_mpimeter(
        "baseline", "accept", "night", write_noisy_run("a"), write_noisy_run("slow", lambda size: 1.2)
    )
    assert len(run_compare(["night", "a"], "slow", status=REGRESSION)["baseline"]) == 1
    assert "itself" in run_mpimeter("compare", "--baseline=a", "--candidate=a", status=UNDECIDED).stdout


def test_name_of_both_run_and_baseline_is_rejected():
    run_mpimeter("baseline", "accept", "night", write_noisy_run("a"))
    write_noisy_run("night", lambda size: 1.2)
    write_noisy_run("slow", lambda size: 1.2)
    assert (
        "./night" in run_mpimeter("compare", "--baseline=night", "--candidate=slow", status=BAD_INPUT).stderr
    )
    assert "night" in run_mpimeter("baseline", "list").stdout


def test_latest_run_does_not_raise_the_accepted_level():
    history = [write_noisy_run(f"h/{i}", lambda size: level) for i, level in enumerate([1, 1, 1.04])]
    run_compare(history[-1], write_noisy_run("b", lambda size: 1.08), status=PASS)
    run_compare(history, "b", status=REGRESSION)
    run_compare(history, write_noisy_run("c", lambda size: 1.02), status=PASS)


def test_slowdown_matching_slow_baseline_launches_is_undecided():
    write_noisy_run("h/1")
    write_noisy_run("h/2")
    write_run(
        "h/3", make_noisy_launches("calm", count=7) + make_noisy_launches("spell", lambda size: 2, count=3)
    )
    result = run_compare("h", write_noisy_run("b", lambda size: 2.3 if size == 8 else 2), status=UNDECIDED)
    assert ("curve", 1) in select_findings(result, "suspect")
    run_compare("h", write_noisy_run("c", lambda size: 1.5), status=REGRESSION)


def test_variance_that_can_mask_a_slowdown_is_undecided():
    wide = [0.5, 0.7, 0.9, 1, 1.1, 1.4, 2]
    write_run("a", make_kernel_launches(1.0, spread=wide))
    write_run("b", make_kernel_launches(1.2, spread=wide))
    assert select_findings(run_compare("a", "b", status=UNDECIDED), "suspect")
    assert select_findings(
        run_compare("a", write_run("c", make_kernel_launches(1.01, spread=wide)), status=UNDECIDED), "noisy"
    )
    assert "scatter" in run_mpimeter("compare", "--baseline=a", "--candidate=c", status=UNDECIDED).stdout


def test_recurring_baseline_speed_is_not_a_regression():
    write_run(
        "a", make_noisy_launches("fast", lambda size: 0.5, count=8) + make_noisy_launches("usual", count=2)
    )
    assert ("curve", 1) in select_findings(
        run_compare("a", write_noisy_run("b"), status=UNDECIDED), "suspect"
    )


def test_too_few_launches_report_required_count():
    needed = run_compare(write_noisy_run("a", count=3), write_noisy_run("b", count=3), status=UNDECIDED)[
        "launches_needed"
    ]
    assert (
        f"{needed} on each side" in run_mpimeter("compare", "--baseline=a", "--candidate=b", status=3).stdout
    )
    run_compare(write_noisy_run("c", count=needed), write_noisy_run("d", count=needed), status=PASS)
    run_compare(
        write_noisy_run("e", count=needed - 1), write_noisy_run("f", count=needed - 1), status=UNDECIDED
    )


def test_missing_failed_new_and_incomplete_never_pass():
    both = make_sweep_launches({8: 1e-6, 64: 2e-6})
    write_run("a", both)
    cases = {
        "missing": make_sweep_launches({8: 1e-6}),
        "failed": both + [make_launch([make_point(64, error="timed out")])],
        "new": both + make_sweep_launches({8: 1e-6}, benchmark="stream"),
    }
    for name, launches in cases.items():
        result = run_compare("a", write_run(name, launches), status=UNDECIDED)
        assert [gap["result"] for gap in result["not_judged"]] == [name]
        common = run_compare("a", name, "--common", status=UNDECIDED if name == "failed" else PASS)
        assert common["ignored"] == (name != "failed")
    assert run_compare("a", write_run("cut", both, complete=False), status=UNDECIDED)["incomplete"]
    run_compare("a", write_run("empty", []), "--common", status=UNDECIDED)
    run_compare(write_run("void", []), "a", status=UNDECIDED)


@pytest.mark.parametrize(
    "field, value",
    [
        ("version", 2),
        ("input", "other"),
        ("source", "simulated"),
        ("variant", "mpi4py"),
        ("fabric", "tcp"),
        ("label", "new"),
    ],
)
def test_incomparable_runs_are_not_compared(field, value):
    result = run_compare(
        write_noisy_run("a"), write_noisy_run("b", lambda size: 2, **{field: value}), status=UNDECIDED
    )
    assert not result["findings"] and field in result["not_judged"][0]["reason"]
    allowed = field in ("fabric", "label")
    run_compare("a", "b", "--across", "fabric,label", status=REGRESSION if allowed else UNDECIDED)


def test_across_matches_equal_fabrics_first_and_never_pools():
    write_run("a", make_sweep_launches({8: 1e-7}) + make_sweep_launches({8: 1e-5}, fabric="lab:1gbit"))
    write_run("b", make_sweep_launches({8: 1e-7}) + make_sweep_launches({8: 2e-5}, fabric="lab:900mbit"))
    findings = run_compare("a", "b", "--across", "fabric", status=REGRESSION)["findings"]
    assert [(f["fabric"], round(f["ratio"])) for f in findings] == [("lab:900mbit", 2), ("shm", 1)]
    write_run("c", make_sweep_launches({8: 1e-6}, fabric="ib"))
    assert not run_compare("a", "c", "--across", "fabric", status=UNDECIDED)["findings"]


def test_environment_changes_are_listed_with_verdict():
    def make_environment(n):
        return dict(mpi=f"Open MPI {n}", settings={"UCX_TLS": f"rc{n}", "same": "x"}, link_rate=n * 1e9,
                    hosts=[{"name": f"n{n}", "kernel": f"6.{n}", "cpu": "x"}], placement=[{"cpus": str(n)}])

    changes = run_compare(
        write_noisy_run("a", **make_environment(4)), write_noisy_run("b", **make_environment(5)), status=PASS
    )["changes"]
    assert {change["what"].split(" (")[0]: change["after"] for change in changes} == {
        "MPI": "Open MPI 5", "UCX_TLS": "rc5", "link rate": "5.00 GB/s", "hosts": "n5", "kernel": "6.5",
        "binding": "5",
    }


def test_every_format_escapes_labels_and_names_source():
    label = '<b>&"|x'
    write_noisy_run("a", label=label, source="emulated")
    write_noisy_run("b", lambda size: 1.5, label=label, source="emulated")
    arguments = ("compare", "--baseline", "a", "--candidate", "b")
    assert "(emulated)" in run_mpimeter(*arguments, "--junit", "ci/j.xml", "--report", "out", status=1).stdout
    assert "<b>" not in run_mpimeter(*arguments, "--format", "markdown", status=1).stdout.replace("\\<", "")
    assert run_mpimeter(*arguments, "--format", "junit", status=1).stdout == Path("ci/j.xml").read_text()
    suite = ElementTree.parse("ci/j.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("1", "1")
    assert label in suite.find("testcase/failure").get("message")
    assert label not in Path("out/index.html").read_text() and list(Path("out/figures").glob("change-*.svg"))


def test_undecided_is_an_error_in_junit():
    write_noisy_run("a")
    write_noisy_run("b", count=2)
    xml = run_mpimeter("compare", "--baseline=a", "--candidate=b", "--format=junit", status=UNDECIDED).stdout
    assert ElementTree.fromstring(xml).find("testsuite/testcase/error") is not None


@pytest.mark.parametrize("text, status", [
    ("\ufeff# acceptance\r\n\r\npingpong bytes=8 latency <= 1.03us # ok\r\n", PASS),
    ("pingpong fabric=shm ranks=2 bytes=1M bandwidth at least 80 Gbit/s", PASS),
    ("pingpong bytes=1M bandwidth >= 10 GiB/s", REGRESSION),
    ("pingpong latency ≤ 50 µs", REGRESSION),
    ("pingpong fabric=ib latency <= 1 s", UNDECIDED),
    ("pingpong latency <= 2", BAD_INPUT),
    ("pingpong latency <= 1,5 us", BAD_INPUT),
    ("pingpong latency >= 2 us", BAD_INPUT),
    ("pingpong bandwidth >= 1 Gb/s", BAD_INPUT),
    ("pingpong size=8 latency <= 2 us", BAD_INPUT),
    ("# nothing", BAD_INPUT),
])
def test_limits_file_determines_exit_status(text, status):
    write_run("a", make_sweep_launches({8: 1e-6, 1 << 20: 1e-4}))
    Path("limits.txt").write_text(text)
    process = run_mpimeter("compare", "--candidate", "a", "--limits", "limits.txt", status=status)
    assert "limits.txt" in process.stderr if status == BAD_INPUT else "Limits" in process.stdout


@pytest.mark.parametrize(
    "arguments",
    [
        "--candidate a",
        "--baseline a",
        "--baseline nowhere --candidate a",
        "--baseline a --candidate a --threshold 0.05",
        "--baseline a --candidate a --across source",
    ],
)
def test_invalid_arguments_are_rejected(arguments):
    write_run("a", make_sweep_launches({8: 1e-6}))
    assert run_mpimeter("compare", *arguments.split(), status=BAD_INPUT).stderr


def test_corrupt_run_in_history_is_reported():
    for i in range(6):
        write_run(f"h/{i}", make_sweep_launches({8: 1e-6}))
    Path("h/3/launches.jsonl").write_text("{\n")
    assert "h/3/launches.jsonl" in run_mpimeter("compare", "--baseline=h", "--candidate=h/0", status=2).stderr


def test_named_baselines_change_only_on_request():
    write_noisy_run("a")
    write_noisy_run("b")
    write_noisy_run("slow", lambda size: 1.3)
    run_mpimeter("baseline", "accept", "night", "a", "b")
    run_mpimeter("baseline", "accept", "night", "a")
    Path("a").rename("moved")
    assert len(run_compare("night", "slow", status=REGRESSION)["baseline"]) == 2
    run_mpimeter(
        "baseline",
        "replace",
        "night",
        "slow",
        write_run("cut", make_noisy_launches("c"), complete=False),
        status=2,
    )
    run_compare("night", "slow", status=REGRESSION)
    run_mpimeter("baseline", "replace", "night", "slow")
    run_compare("night", write_noisy_run("also-slow", lambda size: 1.3), status=PASS)
    assert "night" in run_mpimeter("baseline", "list").stdout
    run_mpimeter("baseline", "remove", "night")
    assert not list(Path("results/baselines").iterdir())


def test_directory_that_is_not_a_baseline_is_unchanged():
    Path("mine/work").mkdir(parents=True)
    Path("mine/work/thesis").write_text("x")
    for arguments in (
        ["replace", "work", write_noisy_run("a")],
        ["remove", "work"],
        ["accept", "../out", "a"],
    ):
        run_mpimeter("baseline", *arguments, "--baselines", "mine", status=BAD_INPUT)
    assert [str(path) for path in Path("mine").rglob("*")] == ["mine/work", "mine/work/thesis"]


def test_trend_reports_change_points():
    for i in range(24):
        def get_factor(size):
            return (1.15 if i >= 9 else 1) * (1.5 if i == 4 else 1) * (2 if size == 512 and i >= 17 else 1)

        write_noisy_run(f"h/night-{i}", get_factor, count=4, mpi="new" if i >= 9 else "old")
    shifts = json.loads(run_mpimeter("trend", "h", "--format", "json").stdout)["shifts"]
    assert [(s["run"], s["bytes"], s["last_bytes"]) for s in shifts] == [
        ("h/night-9", 1, 1 << 20), ("h/night-17", 512, 512)
    ]
    assert shifts[0]["changes"] == [{"what": "MPI", "before": "old", "after": "new"}]
    assert "h/night-9" in run_mpimeter("trend", "h", "--report", "out").stdout
    assert len(list(Path("out/figures").glob("*.svg"))) == 4
    assert "Nothing shifted" in run_mpimeter("trend", *(f"h/night-{i}" for i in range(9))).stdout


def test_trend_reports_discontinued_curve_and_latest_shift():
    for i in range(6):
        write_run(
            f"h/{i}",
            make_noisy_launches(str(i), lambda size: 1.5 if i == 5 else 1)
            + make_kernel_launches(1.0) * (i < 3),
        )
    output = " ".join(run_mpimeter("trend", "h").stdout.split())
    assert "has no time after h/2" in output and "as long as usual in the latest run" in output


def test_baseline_outlier_at_one_size_does_not_mask_a_regression():
    write_noisy_run("h/1")
    write_noisy_run("h/2", lambda size: 3 if size == 512 else 1)
    run_compare("h", write_noisy_run("b"), status=PASS)
    cliff = write_noisy_run("c", lambda size: 1.5 if size == 512 else 1)
    assert select_findings(run_compare("h", cliff, status=REGRESSION), "slower") == [("point", 512)]
