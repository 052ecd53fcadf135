"""tests/data/format-1 is a real run of format version 1. Never rewrite it: each release must open it."""

import json
import shutil
import statistics
from pathlib import Path

import pytest
from conftest import ROOT, read_rows, run_mpimeter

RUN = ROOT / "tests/data/format-1"
EXPECTED = {
    ("pingpong", 2, 8, "time"): (2.1213351e-07, 9.2070313e-08, 4.9001913e-07),
    ("pingpong", 2, 4096, "time"): (1.9210930e-06, 1.5619632e-06, 2.2947174e-06),
    ("pingpong", 2, 1 << 20, "bandwidth"): (18576498491, 16639771488, 19477408030),
    ("wordcount", 1, 145010, "time"): (0.000707209, 0.000680886, 0.000951389),
    ("wordcount", 2, 145010, "time"): (0.0004947025, 0.000406947, 0.000585053),
    ("wordcount", 2, 145010, "time.sort"): (0.00012810375, 0.000114812, 0.000175051),
    ("wordcount", 2, 145010, "speedup"): (1.4295642, 1.2036862, 2.0390363),
    ("wordcount", 2, 145010, "efficiency"): (0.71478212, 0.60184309, 1.0195182),
    ("wordcount", 2, 145010, "karp_flatt"): (0.39902773, -0.019144499, 0.66156265),
}


def test_stored_run_has_expected_estimates():
    found = {
        (row["benchmark"], int(row["ranks"]), int(row["bytes"]), row["metric"]): row for row in read_rows(RUN)
    }
    for key, estimate in EXPECTED.items():
        output = [float(found[key][end]) for end in ("value", "low", "high")]
        assert output == pytest.approx(estimate, rel=1e-7, abs=0)
    assert {(row["launches"], row["label"], row["source"]) for row in found.values()} == {
        ("6", "example", "measured")
    }
    assert len({key[:3] for key in found}) == 5
    phases = {key[3] for key in found if key[3].startswith("time.")}
    assert phases == {"time.list", "time.count", "time.shuffle", "time.sort", "time.write"}


def test_stored_run_shows_failure_and_environment():
    whole = json.loads(run_mpimeter("show", RUN, "--format", "json").stdout)
    (failure,) = whole["failures"]
    assert (failure["input"], failure["error"]) == ("false", "ended with status 1")
    assert [(run["started"], run["complete"]) for run in whole["runs"]] == [("2027-01-02T12:07:26Z", False)]
    run_mpimeter("report", RUN, "--out", "r")
    page = Path("r/index.html").read_text()
    assert all(fact in page for fact in ("node1", "Open MPI v4.1.4", "19, incomplete", "time by phase"))


def test_stored_samples_match_stored_medians():
    launches = [json.loads(line) for line in (RUN / "launches.jsonl").read_text().splitlines()]
    samples = [json.loads(line) for line in (RUN / "samples.jsonl").read_text().splitlines()]
    assert len(samples) == 30
    for each in samples:
        stored = launches[each["launch"] - 1]["points"][each["point"]]["median"]
        assert statistics.median(each["seconds"]) == pytest.approx(stored, rel=1e-9, abs=0)


def test_stored_run_with_failed_point_is_undecided():
    header = shutil.copytree(RUN, Path("copy")) / "run.jsonl"
    # With the same start time, the copy would be excluded as the baseline itself.
    header.write_text(header.read_text().replace("2027-01-02T", "2027-01-03T"))
    process = run_mpimeter("compare", "--baseline", RUN, "--candidate", "copy", status=3)
    assert "ended with status 1" in " ".join(process.stdout.split())
