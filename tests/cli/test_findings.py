"""Findings and claims state only what the launches support."""

import itertools
import json
from pathlib import Path

import pytest
from conftest import read_rows, run_mpimeter
from runs import SPREAD, make_kernel_launches, make_launch, make_point, make_sweep_launches, write_run

NOISY = (1.0, 0.45, 0.9, 1.1, 2.2, 1.0)
SINGLE = (1.0,)
BUSY = ["busy-host"]
SCALING_BREAK = {1: 100.0, 2: 52.5, 4: 26.9, 8: 13.8, 16: 7.2, 32: 7.0, 64: 4.3}
BANDWIDTH_CLIFF = {262144: 0.000025, 524288: 0.000045, 1048576: 0.0002, 2097152: 0.0008, 4194304: 0.002}

Launches = list[dict]


def read_page(run: str | Path) -> dict:
    return json.loads(run_mpimeter("show", run, "--format", "json").stdout)


def get_findings(launches: Launches, **header: object) -> str:
    return "\n".join(read_page(write_run("run", launches, **header))["findings"])


def import_findings(table: str) -> str:
    Path("timings.csv").write_text(table)
    run_mpimeter("import", "timings.csv", "--out", "run")
    return "\n".join(read_page("run")["findings"])


def make_scaling_launches(seconds_by_ranks: dict[int, float], **fields: object) -> Launches:
    return [
        each
        for ranks, seconds in seconds_by_ranks.items()
        for each in make_kernel_launches(seconds, ranks, **fields)
    ]


def make_overlap_launches(overlap: float) -> Launches:
    points = (make_point(4096, 1e-3, values={"overlap": [overlap * factor, ""]}) for factor in SPREAD)
    return [make_launch([each], benchmark="overlap", variant="plain") for each in points]


def test_scaling_break_in_imported_timings_is_reported_as_observed() -> None:
    text = import_findings("ranks,seconds\n" + "".join(f"{r},{s}\n" for r, s in SCALING_BREAK.items()))
    assert "in these timings scaling breaks after 16 ranks" in text and "7.20 s" in text and "7.00 s" in text
    assert "Karp-Flatt" not in text


def test_scaling_break_with_intervals_is_unqualified() -> None:
    text = get_findings(make_scaling_launches(SCALING_BREAK))
    assert ": scaling breaks after 16 ranks" in text and "Karp-Flatt" not in text


@pytest.mark.parametrize("serial_fraction", [0.01, 0.1, 0.5])
def test_amdahl_curve_has_no_break_and_single_launches_have_no_trend(serial_fraction: float) -> None:
    times = {1 << power: serial_fraction + (1 - serial_fraction) / (1 << power) for power in range(9)}
    text = get_findings(make_scaling_launches(times, spread=SINGLE))
    assert "on 256 workers" in text and "breaks" not in text and "Karp-Flatt" not in text


def test_karp_flatt_trend_needs_a_monotonic_series() -> None:
    fractions = {1: 0, 2: 0.1, 3: 0.3, 4: 0.2}
    times = {ranks: fraction + (1 - fraction) / ranks for ranks, fraction in fractions.items()}
    text = get_findings(make_scaling_launches(times, spread=(1, 1, 1, 1, 0.999, 1.001)))
    assert "Its Karp-Flatt serial fraction is 0.200 [" in text


@pytest.mark.parametrize("seconds_on_two, is_reported", [(1 / 0.95, False), (0.5, True)])
def test_best_speedup_must_exceed_the_baseline(seconds_on_two: float, is_reported: bool) -> None:
    text = get_findings(make_scaling_launches({1: 1.0, 2: seconds_on_two, 4: 2.0}))
    assert "It is slower than its baseline" in text
    assert ("faster on 2 workers" in text) == is_reported and "0.95×" not in text


def test_bandwidth_drop_in_imported_timings_is_reported_as_observed() -> None:
    table = "benchmark,bytes,seconds\n" + "".join(f"stream,{b},{s:f}\n" for b, s in BANDWIDTH_CLIFF.items())
    text = import_findings(table)
    assert "in these timings its bandwidth falls from 11.7 GB/s at 512 KiB to 2.10 GB/s at 4 MiB" in text
    assert "reaches" not in text


def test_bandwidth_drop_of_a_later_variant_is_reported() -> None:
    steady = {size: size / 1e10 for size in BANDWIDTH_CLIFF}
    text = get_findings(make_sweep_launches(steady) + make_sweep_launches(BANDWIDTH_CLIFF, variant="mpi4py"))
    assert text.count("bandwidth falls") == 1
    assert "pingpong mpi4py, shm: its bandwidth falls from 11.7" in text


def test_bandwidth_drop_within_noise_is_not_reported() -> None:
    assert "falls" not in get_findings(make_sweep_launches({1024: 1e-6, 2048: 4e-6}, spread=NOISY))


@pytest.mark.parametrize(
    "ratio, spread, expected",
    [
        (2, SPREAD, "takes 2.00×"),
        (2, NOISY, "shows no clear difference"),
        (2, SINGLE, "took 2.00× as long"),
        (1.2, SINGLE, "shows no clear difference"),
        (2, (0.5, 1, 2), "shows no clear difference"),
    ],
)
@pytest.mark.parametrize("kind", ["sweep", "kernel"])
def test_difference_needs_evidence(kind: str, ratio: float, spread: tuple, expected: str) -> None:
    if kind == "sweep":
        launches = make_sweep_launches({8: 1.0}, spread) + make_sweep_launches(
            {8: ratio}, spread, variant="mpi4py"
        )
    else:
        launches = make_kernel_launches(1.0, spread=spread) + make_kernel_launches(
            ratio, spread=spread, variant="serial"
        )
    text = get_findings(launches)
    assert expected in text and ("as long" in text) == ("no clear" not in expected)
    assert ("is fastest" in text) == (kind == "kernel" and spread == SPREAD)


def test_interval_of_a_mean_time_is_positive() -> None:
    write_run("run", make_kernel_launches(0.08, spread=(1, 1, 1, 1, 1, 22)))
    [time] = [row for row in read_rows("run", "--statistic", "mean") if row["metric"] == "time"]
    assert 0 < float(time["low"]) < float(time["value"]) == pytest.approx(0.36)


def test_busy_points_support_no_finding() -> None:
    launches = (
        make_kernel_launches(1.0, flags=BUSY)
        + make_kernel_launches(0.5, 2)
        + make_kernel_launches(9.0, variant="serial", flags=BUSY)
    )
    launches += make_sweep_launches({8: 1.0}, flags=BUSY) + make_sweep_launches({8: 5.0}, variant="mpi4py")
    page = read_page(write_run("run", launches))
    text = "\n".join(page["findings"])
    assert "ran beside other load" in text and "tuned on 2 ranks takes 500 ms" in text
    assert not any(phrase in text for phrase in ("speed-up", "as long", "fastest", "1.00 s"))
    assert any("At 3 of 5 points other processes" in warning for warning in page["warnings"])


@pytest.mark.parametrize(
    "slow_spread, flags, expected",
    [(SPREAD, [], "the path between a and b is slow"), (NOISY, [], "inconclusive"), (SPREAD, BUSY, None)],
)
def test_slow_path_needs_evidence(slow_spread: tuple, flags: list[str], expected: str | None) -> None:
    def make_pair_point(ends: tuple[str, str], factor: float) -> dict:
        seconds = 2e-3 * factor if ends == ("a", "b") else 1e-3
        return make_point(1 << 18, seconds, volume=1 << 18, input=" <-> ".join(ends), ends=ends)

    pairs = list(itertools.combinations("abcd", 2))
    fields = dict(benchmark="links", kind="group", ranks=4, flags=flags)
    text = get_findings(
        [make_launch([make_pair_point(ends, f) for ends in pairs], **fields) for f in slow_spread]
    )
    assert expected in text if expected else text == ""


@pytest.mark.parametrize(
    "ratio, fields, expected",
    [
        (1.0, {}, "holds"),
        (1.09, {}, "is inconclusive"),
        (1.11, {}, "is inconclusive"),
        (1.5, {}, "differs"),
        (1.0, dict(spread=NOISY), "is inconclusive"),
        (0.1, dict(spread=SINGLE), "is inconclusive"),
        (1.0, dict(flags=BUSY), "is inconclusive"),
    ],
)
def test_claim_follows_its_interval(ratio: float, fields: dict, expected: str) -> None:
    launches = make_sweep_launches({8: 1.0}, **fields) + make_sweep_launches({8: ratio}, variant="mpi4py")
    text = get_findings(launches, suites=["nlp-thesis"])
    assert f"“mpi4py adds little to buffer transfers” {expected} in the one measured case." in text


def test_mixed_claim_verdicts_are_counted() -> None:
    launches = []
    for fabric, ratio in {"shm": 1.0, "tcp": 1.1, "ib": 2.0}.items():
        launches += make_sweep_launches({8: 1.0}, fabric=fabric) + make_sweep_launches(
            {8: ratio}, variant="mpi4py", fabric=fabric
        )
    text = get_findings(launches, suites=["nlp-thesis"])
    assert "holds in 1, differs in 1 and is inconclusive in 1 of the measured cases." in text


@pytest.mark.parametrize(
    "overlap, verdict, finding",
    [
        (-4.95, "is inconclusive", "no usable value"),
        (-0.1, "holds", "no clear gain"),
        (0.2, "holds", "hides 20"),
    ],
)
def test_implausible_overlap_is_inconclusive(overlap: float, verdict: str, finding: str) -> None:
    text = get_findings(make_overlap_launches(overlap), suites=["nlp-thesis"])
    assert f"“Overlap is poor without progress” {verdict}" in text and finding in text


def test_program_arguments_are_not_in_file_names() -> None:
    launches = []
    for command in ("/opt/bin/solver hunter2", "/opt/bin/solver hunter2 swordfish, marlin: x"):
        launches += make_scaling_launches({1: 2.0, 2: 1.0}, benchmark="program", variant="v", input=command)
    run_mpimeter("report", write_run("run", launches), "--out", "report", status=None)
    names = {path.name for path in Path("report").rglob("*")}
    assert {"program-v-solver-1-mib-shm-scaling.csv", "program-v-solver-1-mib-shm-scaling-2.csv"} <= names
    assert any(name.endswith(".gp") for name in names)
    assert not [name for name in names if any(word in name for word in ("hunter", "sword", "marlin", "opt"))]
