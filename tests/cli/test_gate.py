"""`mpimeter gate`. Baselines are made far slower or faster than any machine, so load does not matter."""
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from clusters import read_launches
from conftest import run_mpimeter
from runs import write_run

JOB = ("pingpong", "--fabric", "shm", "--sizes", "8", "--budget", "0.001", "--pause", "0",
       "--allow", "unverified")


def create_scaled_baseline(name, launch, seconds):
    """Stores 50 launches of `seconds`, enough to evaluate a candidate of one launch."""
    points = [{**each, "seconds": [seconds]} for each in launch["points"]]
    run_mpimeter("baseline", "accept", name, write_run(f"made/{name}", [{**launch, "points": points}] * 50))


def count_baseline_runs(name):
    return len(list(Path("results/baselines", name).glob("*/run.jsonl")))


def write_stale_junit():
    Path("junit.xml").write_text('<testsuites><testsuite><testcase name="stale"/></testsuite></testsuites>')
    return "--junit=junit.xml"


def read_junit_case():
    (case,) = ElementTree.parse("junit.xml").iter("testcase")
    return case


@pytest.mark.serial
def test_gate_creates_extends_and_replaces_baseline_only_on_request():
    gate = ("gate", *JOB, "--launches", "1", "--baseline")
    assert "--accept" in run_mpimeter(*gate, "first", status=2).stderr
    assert not Path("results").exists()
    run_mpimeter(*gate, "first", "--accept", write_stale_junit())
    assert "without a comparison" in read_junit_case().get("name")
    (night,) = Path("results/history/first").iterdir()
    create_scaled_baseline("slow", read_launches(night)[0], 100)
    create_scaled_baseline("fast", read_launches(night)[0], 1e-12)

    run_mpimeter(*gate, "slow", "--out", "passed")
    assert count_baseline_runs("slow") == 1 and not Path("passed/again-1").exists()
    run_mpimeter(*gate, "slow", "--accept")
    assert count_baseline_runs("slow") == 2

    verdict = run_mpimeter(*gate, "fast", "--accept", "--out", "failed", "--format", "json", status=1).stdout
    assert count_baseline_runs("fast") == 1
    assert json.loads(verdict)["candidate"] == ["failed", "failed/again-1"]
    assert json.loads(verdict)["findings"][0]["measured_again"]
    later = run_mpimeter("compare", "--baseline=fast", "--candidate=failed", "--format=json", status=1)
    assert later.stdout == verdict

    run_mpimeter(*gate, "slow", "--replace", "--accept", status=2)
    run_mpimeter(*gate, "slow", "--replace", write_stale_junit())
    assert count_baseline_runs("slow") == 1 and "without a comparison" in read_junit_case().get("name")


def test_only_jobs_with_possible_regression_are_remeasured():
    Path("limits.txt").write_text("pingpong latency <= 100 s\nstream time <= 0.001 ns\n")
    run_mpimeter(
        "gate", "stream", *JOB, "--launches", "5", "--limits", "limits.txt", "--out", "run", status=1
    )
    assert [each["benchmark"] for each in read_launches("run/again-1")] == ["stream"] * 5


@pytest.mark.parametrize("script, status", [("[ -e slept ] || { : >slept; sleep 2.1; }", 0), ("exit 9", 4)])
@pytest.mark.serial
def test_transient_slowdown_is_remeasured_and_failure_is_not(script, status):
    Path("limits.txt").write_text("program time <= 2 s\n")
    arguments = ("--launches", "4", "--ranks", "1", "--pause", "0", "--limits", "limits.txt", "--out", "run")
    run_mpimeter("gate", *arguments, "--baseline=new", "--accept", "--", "sh", "-c", script, status=status)
    assert count_baseline_runs("new") == 0
    assert Path("run/again-1").exists() == (status == 0)


@pytest.mark.serial
def test_undecided_points_are_measured_again_until_they_are_decided():
    Path("limits.txt").write_text("pingpong latency <= 100 s\n")
    arguments = (
        "gate",
        *JOB,
        "--launches",
        "2",
        "--limits",
        "limits.txt",
        "--retries",
        "5",
        "--format",
        "json",
    )
    (check,) = json.loads(run_mpimeter(*arguments).stdout)["limits"]
    assert (check["result"], check["launches"]) == ("met", 6)


def test_junit_file_is_an_error_during_and_after_a_failed_measurement():
    arguments = ("gate", "--launches", "1", "--ranks", "1", "--baseline=new", "--accept", write_stale_junit())
    run_mpimeter(*arguments, "--", "sh", "-c", "cp junit.xml during.xml; exit 9", status=4)
    assert "still running" in ElementTree.parse("during.xml").find(".//error").get("message")
    assert "still running" not in read_junit_case().find("error").get("message")


@pytest.mark.parametrize("option", ["--junit", "--report"])
@pytest.mark.parametrize("path", ["limits.xml", "link.xml", "suite.xml", "hosts.xml", "nested.suite",
                                  "old/run.jsonl", "old/launches.jsonl", "new/samples.jsonl"])
def test_output_that_names_an_input_is_rejected_before_measuring(option, path):
    write_run("old", [])
    contents = {"limits.xml": "pingpong latency <= 1 s\n", "suite.xml": "./nested.suite\n",
                "nested.suite": "pingpong\n", "hosts.xml": "localhost\n"}
    for name, text in contents.items():
        Path(name).write_text(text)
    Path("link.xml").symlink_to("limits.xml")

    def read_tree():
        return {each: each.is_file() and each.read_bytes() for each in Path().rglob("*")}

    before = read_tree()
    arguments = ("./suite.xml", "--limits=limits.xml", "--hostfile=hosts.xml", "--baseline=old", "--out=new")
    assert option in run_mpimeter("gate", *arguments, option, path, status=2).stderr
    assert read_tree() == before
