"""Simulated fabrics: times match the platform's parameters, and kernels produce the correct output."""

import random
import re
from pathlib import Path

import pytest
from conftest import ROOT, read_rows, requires_simgrid, run_mpimeter
from runs import make_sweep_launches, write_run

pytestmark = requires_simgrid


def get_times(run, fabric):
    return {
        int(r["bytes"]): float(r["value"])
        for r in read_rows(run)
        if (r["metric"], r["fabric"]) == ("time", fabric)
    }


def test_pingpong_reproduces_platform_parameters_and_is_labelled_simulated():
    arguments = [
        "--fabric",
        "sim:crill-ib,sim:crill-ge",
        "--sizes",
        "0,4M",
        "--launches",
        1,
        "--variant",
        "all",
    ]
    process = run_mpimeter("run", "pingpong", *arguments, "--out", "r")
    assert "(simulated)" in process.stdout
    assert {(row["source"], row["variant"]) for row in read_rows("r")} == {("simulated", "c")}
    for fabric, latency, bandwidth in [("sim:crill-ib", 2e-6, 3.2e9), ("sim:crill-ge", 35e-6, 117.7e6)]:
        assert get_times("r", fabric)[0] == pytest.approx(latency, rel=0.1)
        assert get_times("r", fabric)[4 << 20] == pytest.approx((4 << 20) / bandwidth, rel=0.02)


def test_platform_without_factors_runs_at_its_stated_bandwidth():
    platform = (ROOT / "harness/platforms/crill-ge.xml").read_text()
    Path("plain.xml").write_text(re.sub(r"<config>.*</config>", "", platform, flags=re.S))
    run_mpimeter(*"run pingpong --fabric sim:plain.xml --sizes 0,4M --launches 1 --out r".split())
    times = get_times("r", "sim:plain.xml")
    assert times[0] == pytest.approx(35e-6, rel=0.1)
    assert times[4 << 20] == pytest.approx((4 << 20) / 117.7e6, rel=0.02)


@pytest.mark.parametrize("seed", [1, 2])
def test_calibrated_platform_reproduces_measured_curve(seed):
    rng = random.Random(seed)
    curve = {
        size: (2e-5 + (size > 4096) * 3e-5 + size / 1e9) * rng.uniform(0.8, 1.2)
        for size in [0, 8, 4096, 8192, 1 << 20]
    }
    Path("t.csv").write_text(
        "benchmark,bytes,seconds\n" + "".join(f"pingpong,{b},{s}\n" for b, s in curve.items())
    )
    run_mpimeter("import", "t.csv", "--out", "real")
    run_mpimeter("platform", "real", "--out", "my net.xml")
    sizes = ",".join(map(str, curve))
    run_mpimeter(
        "run", "pingpong", "--fabric", "sim:my net.xml", "--sizes", sizes, "--launches", 1, "--out", "r"
    )
    assert get_times("r", "sim:my net.xml") == pytest.approx(curve, rel=0.05)


@pytest.mark.parametrize("job", ["wordcount", "trigrams", "tfidf"])
def test_simulated_ranks_match_serial_output(job):
    simulated = run_mpimeter("app", job, "nlp-small", "--fabric", "sim:crill-ib", "--ranks", 67).stdout
    assert simulated == run_mpimeter("app", job, "nlp-small", "--variant", "serial").stdout != ""


def test_errors_report_their_cause():
    Path("latin.txt").write_bytes(b"caf\xe9")
    Path("empty.xml").touch()
    for arguments, message in [
        ("app wordcount latin.txt --fabric sim:crill-ib --ranks 3", "latin.txt"),
        ("run pingpong --fabric sim:mars", "not a platform"),
        ("run pingpong --fabric sim:empty.xml", "not a SimGrid platform"),
        ("run wordcount --variant tuned --fabric sim:crill-ib --threads 2", "threads are not simulated"),
    ]:
        assert message in run_mpimeter(*arguments.split(), status=2).stderr


def test_simulated_networks_are_compared_with_each_other():
    fabrics = {"shm": "measured", "tcp": "measured", "sim:a": "simulated", "sim:b": "simulated"}
    launches = [
        launch
        for slowdown, (fabric, source) in enumerate(fabrics.items(), 1)
        for launch in make_sweep_launches(
            {8: slowdown * 1e-6, 64: slowdown * 2e-6}, fabric=fabric, source=source
        )
    ]
    output = run_mpimeter("show", write_run("r", launches)).stdout
    assert "sim:b (simulated) ÷ sim:a (simulated)" in output and "(simulated) ÷ shm" not in output
