"""Incomparable or degraded conditions neither pass nor enter a baseline, and a verdict names its hosts."""

import functools
import json
import os
from pathlib import Path
from typing import Any

import pytest
from conftest import run_mpimeter
from runs import make_kernel_launches, make_launch, make_point, write_run

PASS, REGRESSION, BAD_INPUT, UNDECIDED = 0, 1, 2, 3
JITTER = (1.0, 0.995, 1.004, 0.998, 1.005, 0.996, 1.002, 0.999, 1.003, 0.997)
CONTROL = {"compute": 50e-6, "cache_line": 20e-9}
Launches = list[dict[str, Any]]


def make_launches(
    slowdown: float = 1,
    count: int = 10,
    hosts: str = "n1 n2",
    control: dict[str, float] | None = None,
    point_fields: dict[str, Any] | None = None,
    **fields: Any,
) -> Launches:
    """Verified ping-pong over tcp between two hosts, unless the arguments say otherwise."""
    host_records = [{"name": name, **({"control": control} if control else {})} for name in hosts.split()]
    fields = {"fabric": "tcp", "hosts": host_records, "link_rate": 1e9, **fields}
    point_fields = {"volume": 8, "wire": "verified", **(point_fields or {})}
    times = [1e-5 * slowdown * factor for factor in JITTER[:count]]
    return [make_launch([make_point(8, seconds, **point_fields)], **fields) for seconds in times]


def run_compare(*arguments: str | Path, status: int) -> dict[str, Any]:
    """Evaluates the run `candidate`."""
    process = run_mpimeter("compare", "--candidate=candidate", "--format=json", *arguments, status=status)
    return json.loads(process.stdout)


def get_text(*arguments: str | Path, status: int) -> str:
    return " ".join(
        run_mpimeter("compare", "--candidate=candidate", *arguments, status=status).stdout.split()
    )


def write_limits(text: str) -> str:
    Path("limits.txt").write_text(text)
    return "--limits=limits.txt"


CONDITIONS: dict[str, dict[str, Any]] = {
    "one-host,host-count": {"hosts": "n1", "flags": ["one-host"]},
    "host-count": {"hosts": "n1 n2 n3"},
    "oversubscribed": {"flags": ["oversubscribed"]},
    "shared-cores": {"flags": ["shared-cores"]},
    "staged-counters": {"flags": ["staged-counters"]},
    "busy-host": {"flags": ["busy-host"]},
    "above-link-rate": {"point_fields": {"flags": ["above-link-rate"]}},
    "unverified": {"point_fields": {"wire": "unverified"}},
    "link-rate": {"link_rate": 1e8},
}
ALWAYS_DEGRADED = ["shared-cores", "staged-counters", "busy-host", "above-link-rate"]


@pytest.mark.parametrize("names", CONDITIONS)
def test_incomparable_candidate_passes_only_if_allowed(names: str) -> None:
    write_run("old", make_launches())
    write_run("candidate", make_launches(**CONDITIONS[names]))
    (gap,) = run_compare("--baseline=old", status=UNDECIDED)["not_judged"]
    assert gap["result"] == "conditions" and f"--allow {names})" in gap["reason"]
    run_compare("--baseline=old", "--common", "--across=fabric,label", status=UNDECIDED)
    run_compare("--baseline=old", "--allow", names, status=PASS)


@pytest.mark.parametrize("names", CONDITIONS)
def test_incomparable_run_enters_baseline_only_if_allowed(names: str) -> None:
    run_mpimeter("baseline", "accept", "night", write_run("old", make_launches()))
    write_run("new", make_launches(**CONDITIONS[names]), started="2027-01-03T10:00:00Z")
    expected = sorted(Path("results").rglob("*"))
    for arguments in ("accept night new", "replace night new", "accept other old new"):
        assert f"--allow {names})" in run_mpimeter("baseline", *arguments.split(), status=BAD_INPUT).stderr
    assert sorted(Path("results").rglob("*")) == expected
    run_mpimeter("baseline", "replace", "night", "new", "--allow", names)


@pytest.mark.parametrize("names", CONDITIONS)
def test_only_stable_conditions_start_a_baseline_and_pass_against_it(names: str) -> None:
    write_run("old", make_launches(**CONDITIONS[names]))
    write_run("candidate", make_launches(1.001, **CONDITIONS[names]))
    run_mpimeter("baseline", "accept", "night", "old", status=BAD_INPUT if names in ALWAYS_DEGRADED else PASS)
    run_mpimeter("baseline", "accept", "night", "old", "--allow", names)
    stable = names == "shared-cores" or names not in ALWAYS_DEGRADED
    run_compare("--baseline=night", status=PASS if stable else UNDECIDED)


@pytest.mark.parametrize("names", CONDITIONS)
def test_slowdown_is_a_regression_only_if_the_network_may_have_caused_it(names: str) -> None:
    write_run("old", make_launches())
    write_run("candidate", make_launches(3, **CONDITIONS[names]))
    run_compare("--baseline=old", status=REGRESSION if names in ("unverified", "link-rate") else UNDECIDED)


@pytest.mark.parametrize("names", ["busy-host", "above-link-rate", "unverified"])
def test_one_flagged_launch_in_ten_does_not_mark_the_point(names: str) -> None:
    run_mpimeter("baseline", "accept", "night", write_run("old", make_launches()))
    write_run("candidate", make_launches(count=9) + make_launches(count=1, **CONDITIONS[names]))
    run_compare("--baseline=night", status=PASS)
    run_mpimeter("baseline", "accept", "night", "candidate")


def test_emulator_bursts_above_the_link_rate_are_usable() -> None:
    fields = {"fabric": "lab:1gbit", "source": "emulated", **CONDITIONS["above-link-rate"]}
    run_mpimeter("baseline", "accept", "night", write_run("old", make_launches(**fields)))
    write_run("candidate", make_launches(1.001, **fields))
    run_compare("--baseline=night", status=PASS)


def test_degraded_baseline_runs_hide_no_slowdown() -> None:
    write_run("history/1", make_launches(3, flags=["shared-cores"]))
    write_run("history/2", make_launches())
    write_run("history/3", make_launches(1.001))
    for index in (4, 5, 6):
        write_run(f"history/{index}", make_launches(3 + index / 100, flags=["busy-host"]))
    write_run("candidate", make_launches(2))
    assert run_compare("--baseline=history", status=REGRESSION)["findings"][0]["baseline_launches"] == 20
    assert "in the baseline, other processes" in get_text("--baseline=history/4", status=UNDECIDED)


def test_single_loopback_run_in_baseline_does_not_allow_loopback_candidate() -> None:
    write_run("history/1", make_launches())
    write_run("history/2", make_launches(**CONDITIONS["one-host,host-count"]))
    write_run("candidate", make_launches(1.001, **CONDITIONS["one-host,host-count"]))
    assert "1 host against the baseline's 2" in get_text("--baseline=history", status=UNDECIDED)


def test_other_hosts_and_other_fabrics_on_request_are_comparable() -> None:
    write_run("old", make_launches(hosts="n7 n8"))
    write_run("shm", make_launches(hosts="n1", fabric="shm"))
    write_run("candidate", make_launches())
    assert "Hosts measured: n1, n2." in get_text("--baseline=old", status=PASS)
    run_compare("--baseline=shm", "--across=fabric", status=PASS)


def test_unknown_condition_is_rejected() -> None:
    write_run("old", make_launches())
    process = run_mpimeter("baseline", "accept", "night", "old", "--allow=slow", status=BAD_INPUT)
    assert "busy-host" in process.stderr and not Path("results").exists()


@pytest.mark.parametrize("names", ["one-host,host-count", *ALWAYS_DEGRADED])
@pytest.mark.parametrize("bound, allowed_status", [("1 s", PASS), ("1 ns", REGRESSION)])
def test_limit_is_undecided_under_degraded_conditions(names: str, bound: str, allowed_status: int) -> None:
    write_run("candidate", make_launches(**CONDITIONS[names]))
    limits = write_limits(f"pingpong fabric=tcp latency <= {bound}")
    assert run_compare(limits, status=UNDECIDED)["not_judged"][0]["result"] == "conditions"
    run_compare(limits, "--allow", names, status=allowed_status)


def test_limit_accepts_loopback_by_name_and_a_kernel_on_one_host() -> None:
    loopback = make_launches(fabric="tcp:lo", hosts="n1", flags=["one-host", "oversubscribed"])
    write_run("candidate", loopback + make_kernel_launches(1.0, ranks=2, fabric="ib", flags=["one-host"]))
    result = run_compare(write_limits("pingpong latency <= 1 s\nwordcount time <= 2 s"), status=PASS)
    assert result["conditions"] == ["one-host", "oversubscribed"]
    run_compare(write_limits("wordcount fabric=ib time <= 2 s"), status=UNDECIDED)


@pytest.mark.parametrize(
    "header, unmeasured",
    [
        ({"hosts": ["N1.cluster", "n2", "n3", "n4"]}, ["n3", "n4"]),
        ({"request": ["pingpong", "--hosts=n1:2,n2,n3,n4"]}, ["n3", "n4"]),
        ({"hosts": [f"10.0.0.{index}" for index in range(1, 5)]}, []),
    ],
)
def test_unmeasured_hosts_leave_the_verdict_undecided(header: dict[str, Any], unmeasured: list[str]) -> None:
    write_run("old", make_launches())
    write_run("candidate", make_launches(1.001), **header)
    for reference in ("--baseline=old", write_limits("pingpong latency <= 1 s")):
        hosts = run_compare(reference, status=UNDECIDED)["hosts"]
        assert hosts == {"measured": ["n1", "n2"], "unmeasured": unmeasured, "unmeasured_count": 2}
        assert "`links`" in get_text(reference, status=UNDECIDED)
        assert 'errors="1"' in get_text(reference, "--format=junit", status=UNDECIDED)
        assert "2 of the run's 4 hosts" in get_text(reference, "--allow=unmeasured-hosts", status=PASS)
    run_compare(write_limits("pingpong latency <= 1 ns"), status=REGRESSION)


def test_only_evaluated_points_cover_hosts() -> None:
    launches = make_launches()
    for ends in (["n1", "n2"], ["n1", "n3"]):
        fields = {"input": "-".join(ends), "ends": ends}
        launches += make_launches(benchmark="links", ranks=3, hosts="n1 n2 n3.ib", point_fields=fields)
    write_run("candidate", launches, hosts=["n1", "n2", "n3"])
    run_compare(write_limits("pingpong latency <= 1 s"), status=UNDECIDED)
    run_compare(write_limits("links input=n1-n2 time <= 1 s"), status=UNDECIDED)
    run_compare(write_limits("links time <= 1 s"), status=PASS)


@pytest.mark.parametrize("kind", ["program", "platform", "credentials"])
def test_changed_digest_is_listed(kind: str) -> None:
    write_run("old", make_launches(digests={kind: "aaaa"}))
    write_run("candidate", make_launches(digests={kind: "bbbb"}))
    expected = [{"what": f"digest of the {kind}", "before": "aaaa", "after": "bbbb"}]
    assert run_compare("--baseline=old", status=PASS)["changes"] == expected


def test_changed_option_file_is_another_workload() -> None:
    write_run("old", make_launches(digests={"options": "aaaa"}))
    write_run("candidate", make_launches(digests={"options": "bbbb"}))
    assert "other contents" in get_text("--baseline=old", status=UNDECIDED)


@pytest.mark.parametrize(
    "slowdown, control_ratios, status",
    [
        (3.5, {"cache_line": 3.5}, UNDECIDED),
        (1.3, {"compute": 1.3}, UNDECIDED),
        (1.0, {"compute": 2}, PASS),
        (1.3, {"compute": 1.03, "cache_line": 1.2}, REGRESSION),
        (3.0, {"compute": 1.3}, REGRESSION),
        (1.3, {"compute": 0.5}, REGRESSION),
    ],
)
def test_control_separates_host_speed_from_regression(
    slowdown: float, control_ratios: dict[str, float], status: int
) -> None:
    control = {name: seconds * control_ratios.get(name, 1) for name, seconds in CONTROL.items()}
    write_run("old", make_launches(control=CONTROL))
    write_run("candidate", make_launches(slowdown, control=control))
    for output_format in ("table", "json", "junit"):
        text = get_text("--baseline=old", "--format", output_format, status=status)
        assert ("the host changed speed" in text) == (status == UNDECIDED)
        assert ("host speed (" in text) == (control_ratios.get("compute") != 1.03)


def test_slowdown_against_baseline_without_control_is_regression() -> None:
    write_run("old", make_launches())
    write_run("candidate", make_launches(2, control=CONTROL))
    run_compare("--baseline=old", status=REGRESSION)


@pytest.mark.parametrize(
    "message, expected",
    [({"control": {"cache_line": 80e-9}}, "changed speed"), ({"flags": ["busy-host"]}, "was busy")],
)
@pytest.mark.parametrize("remaining_slowdown", [1, 1.3])
def test_host_explains_only_the_launches_that_it_slowed(
    message: dict[str, Any], expected: str, remaining_slowdown: float
) -> None:
    write_run("old", make_launches(control=CONTROL))
    slow_launches = make_launches(4, count=4, **{"control": CONTROL, **message})
    write_run("candidate", make_launches(remaining_slowdown, count=6, control=CONTROL) + slow_launches)
    text = get_text("--baseline=old", status=UNDECIDED if remaining_slowdown == 1 else REGRESSION)
    assert (expected in text) == (remaining_slowdown == 1)


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
@pytest.mark.parametrize("option", ["--accept", "--replace"])
def test_gate_confined_to_one_cpu_stores_no_baseline(option: str) -> None:
    job = ("pingpong", "--fabric=shm", "--sizes=8", "--launches=1", "--budget=0.001")
    confine = functools.partial(os.sched_setaffinity, 0, {min(os.sched_getaffinity(0))})
    process = run_mpimeter("gate", *job, "--baseline=night", option, status=UNDECIDED, preexec_fn=confine)
    assert "--allow shared-cores" in process.stderr and not Path("results/baselines/night").exists()
