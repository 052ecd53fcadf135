import json
import shutil
import subprocess
from pathlib import Path

import example_runs
import pytest
from conftest import read_rows, run_mpimeter
from hypothesis import HealthCheck, given, settings, strategies
from runs import make_kernel_launches, make_launch, make_point, make_sweep_launches, write_run

SPECIAL_CHARACTERS = "=1+1 `touch made` \"q\" 'a' <b>&amp; 50%s \\x _a^b {c} $d #e | [f] é中\n@g\t1"


def select_metric(found, name, **where):
    """{ranks: value} of the rows that match."""
    matching = [row for row in found if row["metric"] == name and where.items() <= row.items()]
    values = {int(row["ranks"]): float(row["value"]) for row in matching}
    assert len(values) == len(matching)
    return values


def get_show_text(*arguments):
    """The terminal output, unwrapped."""
    return " ".join(run_mpimeter("show", *arguments).stdout.split())


def test_csv_has_the_contract_columns_and_the_median_of_launch_medians():
    launches = [
        make_launch([make_point(1000, [time, time, 99], volume=1000)]) for time in (4, 1, 2, 8, 5, 3, 10)
    ]
    time, bandwidth = read_rows(write_run("a", launches))
    assert ",".join(time).startswith(
        "benchmark,variant,input,fabric,source,ranks,threads,bytes,metric,unit,value,low,high,launches")
    assert list(time.values())[8:14] == ["time", "s", "4", "1", "10", "7"]
    assert list(bandwidth.values())[8:13] == ["bandwidth", "B/s", "250", "100", "1000"]
    assert read_rows("a", "--statistic", "min")[0]["value"] == "1"
    assert float(read_rows("a", "--statistic", "mean")[0]["value"]) == pytest.approx(2 * 33 / 21 + 33)


def test_five_launches_report_missing_interval():
    write_run("a", make_sweep_launches({0: 1e-6}, spread=[1] * 5))
    assert [(row["metric"], row["low"], row["high"]) for row in read_rows("a")] == [("time", "", "")]
    assert "no interval below 6 launches" in get_show_text("a")


def test_scaling_metrics_count_threads_as_workers():
    write_run(
        "a",
        make_kernel_launches(8.0)
        + make_kernel_launches(4.0, ranks=2, threads=2)
        + make_kernel_launches(1.0, variant="serial"),
    )
    found = read_rows("a")
    assert select_metric(found, "speedup", variant="tuned") == {1: 1, 2: 2}
    assert select_metric(found, "efficiency", variant="tuned") == {1: 1, 2: 0.5}
    assert select_metric(found, "karp_flatt") == {2: pytest.approx(1 / 3)}
    assert "Baseline: tuned on 1 rank (8.00 s)" in get_show_text("a")
    assert select_metric(read_rows("a", "--baseline", "serial"), "speedup", variant="tuned") == {
        1: 0.125,
        2: 0.25,
    }


def test_speedup_baseline_falls_back_to_serial_then_minimum_workers():
    write_run("parallel", make_kernel_launches(4.0, ranks=4) + make_kernel_launches(2.5, ranks=8))
    write_run("serial", make_kernel_launches(10.0, variant="serial"))
    assert select_metric(read_rows("parallel", "serial"), "speedup", variant="tuned") == {4: 2.5, 8: 4}
    assert select_metric(read_rows("parallel"), "efficiency") == {4: 1, 8: 0.8}
    assert "tuned on 4 ranks (4.00 s, relative)" in get_show_text("parallel")


@pytest.mark.parametrize("difference", [
    dict(source="simulated"), dict(fabric="tcp"), dict(input="books"), dict(parameters="n=5"), dict(size=7),
    dict(label="old"), dict(version=2), dict(flags=["oversubscribed"]), dict(flags=["launch-included"]),
])
def test_incomparable_point_is_not_a_speedup_baseline(difference):
    assert 2 not in select_metric(
        read_rows(
            write_run("a", make_kernel_launches(8.0, **difference) + make_kernel_launches(4.0, ranks=2))
        ),
        "speedup",
    )


@pytest.mark.parametrize("flag", ["oversubscribed", "shared-cores"])
def test_oversubscribed_points_are_flagged_and_excluded_from_scaling(flag):
    found = read_rows(
        write_run(
            "a",
            make_kernel_launches(8.0)
            + make_kernel_launches(4.0, ranks=2)
            + make_kernel_launches(9.0, ranks=4, flags=[flag]),
        )
    )
    assert set(select_metric(found, "time")) == {1, 2, 4} and set(select_metric(found, "speedup")) == {1, 2}
    assert f"Flagged {flag}" in get_show_text("a") and "Amdahl" not in get_show_text("a")


def test_weak_scaling_has_separate_metrics():
    weak = dict(parameters="weak=1024")
    found = read_rows(
        write_run(
            "a",
            make_kernel_launches(2.0, size=1024, **weak)
            + make_kernel_launches(2.5, ranks=4, size=4096, **weak),
        )
    )
    assert {row["metric"] for row in found} == {"time", "weak_efficiency", "scaled_speedup"}
    assert select_metric(found, "weak_efficiency")[4] == 0.8
    assert select_metric(found, "scaled_speedup")[4] == 3.2


def test_labels_separate_runs_and_pooling_is_reported():
    for directory, label in (("a", "old"), ("b", "new"), ("c", "new")):
        write_run(directory, make_sweep_launches({0: 1.0}), label=label)
    assert {row["label"]: row["launches"] for row in read_rows("a", "b", "c")} == {"old": "7", "new": "14"}
    assert "pooled" in get_show_text("b", "c") and "pooled" not in get_show_text("a", "b")


def test_fits_ratios_and_limits_are_reported():
    text = get_show_text(write_run("a", example_runs.make_all_launches()))
    assert "c, shm 2 KiB and 4 KiB" in text and "c, lab:1gbit (emulated) 32 KiB and 64 KiB" in text
    assert "mpi4py takes 2.50× [2.40, 2.61] as long as c at 1 B" in text
    assert "lab:1gbit (emulated) ÷ shm" in text
    assert "limited most by communication (62% of the lost time)" in text and "Karp-Flatt rises" in text
    assert "8 ranks × 1 thread ≤ 16 MiB 122 MiB > 128 MiB" in text
    assert "polling hides 70.0%" in text


def test_every_table_and_sentence_names_a_source_that_is_not_measured():
    write_run("a", [{**each, "source": "simulated"} for each in example_runs.make_all_launches()])
    page = json.loads(run_mpimeter("show", "a", "--format", "json").stdout)
    assert len(page["tables"]) > 20 and {row["source"] for row in page["rows"]} == {"simulated"}
    for text in page["findings"] + [json.dumps(table) for table in page["tables"]]:
        assert "simulated" in text


@pytest.mark.parametrize("form", ["table", "markdown", "latex", "json"])
def test_failures_and_warnings_appear_in_each_format(form):
    launches = make_kernel_launches(1.0, flags=["launch-included"]) + [
        make_launch([make_point(8, error="no route")])
    ]
    launches += [make_launch([make_point(16, 1.0, wire="unverified")])]
    text = get_show_text(write_run("a", launches, notes=["skipped mpi4py"], complete=False), "--format", form)
    for phrase in ("no route", "skipped mpi4py", "is incomplete", "includes launching", "Wire unverified"):
        assert phrase in text


def test_csv_writes_warnings_to_stderr_and_escapes_formulas():
    write_run("a", make_sweep_launches({0: 1.0}), label=SPECIAL_CHARACTERS, complete=False)
    assert "incomplete" in run_mpimeter("show", "a", "--format", "csv").stderr
    assert [row["label"] for row in read_rows("a")] == [
        "'" + SPECIAL_CHARACTERS.replace("\n", " ").replace("\t", " ")
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_alone_and_under_input():
    write_run(
        "a",
        example_runs.make_pingpong_launches()
        + example_runs.make_scaling_launches(1)
        + example_runs.make_scaling_launches(2, input=SPECIAL_CHARACTERS),
        label=SPECIAL_CHARACTERS,
    )
    Path("alone.tex").write_text(run_mpimeter("show", "a", "--format", "latex").stdout)
    Path("paper.tex").write_text(r"\documentclass{article}\begin{document}\input{alone}\end{document}")
    for name in ("alone", "paper"):
        process = subprocess.run(
            ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", name],
            capture_output=True,
            text=True,
            errors="replace",
        )
        assert process.returncode == 0 and Path(f"{name}.pdf").exists(), process.stdout


@pytest.mark.parametrize("arguments, message", [
    ([], "name a run"),
    (["nowhere"], "nowhere is not a run"),
    (["a", "--format", "xml"], "--format needs"),
    (["a", "--statistic", "mode"], "--statistic needs"),
    (["a", "--baseline", "slow"], "they have: tuned"),
])
def test_invalid_arguments_are_rejected(arguments, message):
    write_run("a", make_kernel_launches(1.0))
    process = run_mpimeter("show", *arguments, status=2)
    assert message in process.stderr and not process.stdout


def create_choice_strategy(*choices):
    return strategies.sampled_from(choices)


ANY_VALUES = create_choice_strategy({}, {"overlap": [-3, ""]}, {"time.a": [0, "s"], "split.io": [1, "s"]})
ANY_LAUNCH = strategies.builds(
    make_launch,
    strategies.lists(
        strategies.builds(
            make_point,
            create_choice_strategy(0, 1, 64, 4096),
            strategies.floats(1e-9, 1e5),
            volume=create_choice_strategy(0, 64),
            values=ANY_VALUES,
        ),
        max_size=4,
    ),
    kind=create_choice_strategy("pair", "kernel"),
    variant=create_choice_strategy("serial", "tuned"),
    ranks=create_choice_strategy(1, 2, 3),
    threads=create_choice_strategy(1, 2),
    fabric=create_choice_strategy("shm", ""),
    parameters=create_choice_strategy("", "weak=8"),
    flags=create_choice_strategy([], [], ["shared-cores"]),
)


@settings(derandomize=True, max_examples=60, deadline=None, database=None,
          suppress_health_check=list(HealthCheck))
@given(strategies.lists(ANY_LAUNCH, max_size=25))
def test_any_run_is_shown_with_one_time_for_each_point(launches):
    shutil.rmtree("a", ignore_errors=True)
    page = json.loads(run_mpimeter("show", write_run("a", launches), "--format", "json").stdout)
    times = [row for row in page["rows"] if row["metric"] == "time"]
    assert sum(row["launches"] for row in times) == sum(len(each["points"]) for each in launches)
    assert all(row["low"] is None or row["low"] <= row["value"] <= row["high"] for row in page["rows"])
    assert not {"nan", "-nan", "inf", "(null)"} & set(get_show_text("a").replace("×", " ").split())


def test_findings_are_qualified_when_intervals_overlap():
    noisy = (1.0, 0.3, 0.9, 1.1, 3.5, 1.0)
    values = {"time.sort": [0.5, "s"]}
    tuned = make_kernel_launches(1.0, spread=noisy, values=values) + make_kernel_launches(
        1.1, 2, spread=noisy, values=values
    )
    text = get_show_text(write_run("a", tuned + make_kernel_launches(1.2, variant="serial")))
    assert "do not show whether it is faster" in text and "leads, within the scatter" in text
    assert "At 2 of 3 points the interval spans more" in text
    assert not any(claim in text for claim in ("is slower", "is fastest", "limited most"))


def test_finding_names_failed_launches_and_unverified_transport():
    launches = [make_launch([make_point(8, 1.0, wire="unverified")]) for _ in range(6)]
    launches.append(make_launch([make_point(8, error="x")]))
    assert "(some launches failed, wire unverified)" in get_show_text(write_run("a", launches))
    assert "(from minimum times, some" in get_show_text("a", "--statistic", "min")
