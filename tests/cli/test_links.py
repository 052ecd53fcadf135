"""The report on all pairs of hosts, mostly from runs with known contents."""
import itertools
import json
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD, read_rows, run_mpimeter
from runs import SPREAD, make_launch, make_point, write_run

HOSTS = ["n1", "n2", "n3", "n9", "n10", "n11"]


def write_links_run(is_slow, hosts=HOSTS, **fields):
    launches = [
        make_launch(
            [
                make_point(
                    size,
                    seconds * factor * (4 if is_slow({a, b}) else 1),
                    volume=size,
                    input=f"{a} <-> {b}",
                    ends=[a, b],
                )
                for size, seconds in {8: 1e-6, 1 << 18: 2e-3}.items()
                for a, b in itertools.combinations(hosts, 2)
            ],
            benchmark="links",
            kind="group",
            ranks=len(hosts),
            fabric="tcp",
            **fields,
        )
        for factor in SPREAD
    ]
    return write_run("run", launches)


def get_findings(run):
    return json.loads(run_mpimeter("show", run, "--format", "json").stdout)["findings"]


def test_slow_host_is_reported_once_with_evidence():
    (finding,) = get_findings(write_links_run(lambda pair: "n9" in pair))
    assert "host n9 is slow on 5 of its 5 links, at 32.8 MB/s against a typical 131 MB/s" in finding


def test_slow_path_is_not_attributed_to_a_host():
    (finding,) = get_findings(write_links_run(lambda pair: pair == {"n2", "n10"}, source="emulated"))
    assert "the path between n2 and n10 is slow" in finding and "emulated" in finding


def test_uniform_network_has_no_outlier():
    run = write_links_run(lambda pair: False)
    (finding,) = get_findings(run)
    assert "no host or path stands out among the 15 pairs" in finding
    assert len([row for row in read_rows(run) if row["metric"] == "time"]) == 2 * 15


def test_verdict_includes_launch_flags():
    run = write_links_run(lambda pair: "n9" in pair, flags=["oversubscribed"])
    assert "(oversubscribed)" in get_findings(run)[0]
    assert "Flagged oversubscribed" in run_mpimeter("show", run).stdout


def test_two_hosts_get_no_verdict():
    run = write_links_run(lambda pair: True, hosts=["a", "b"])
    assert get_findings(run) == []
    assert "No verdict" in run_mpimeter("show", run).stdout


def test_each_size_has_heat_map_with_escaped_host_names():
    run_mpimeter(
        "report", write_links_run(lambda pair: "<b>`x`" in pair, hosts=[*HOSTS, "<b>`x`"]), "--out", "report"
    )
    assert len(list(Path("report/figures").glob("*.svg"))) == 2
    page = Path("report/index.html").read_text()
    assert "host &lt;b&gt;`x` is slow" in page and "<b>`x`" not in page


@pytest.mark.serial
def test_throttled_emulated_pair_is_slowest():
    if subprocess.run([BUILD / "libexec/mpimeter/lab", "a=1000000", "--", "true"]).returncode:
        pytest.skip("network namespaces are forbidden here")
    run_mpimeter(
        "run",
        "links",
        "--fabric",
        "lab:1gbit/a+c=2mbit",
        "--hosts",
        "a,b,c",
        "--ranks",
        4,
        "--sizes",
        "16K",
        "--launches",
        1,
        "--out",
        "run",
    )
    times = {row["input"]: float(row["value"]) for row in read_rows("run") if row["metric"] == "time"}
    assert set(times) == {"a <-> b", "a <-> c", "b <-> c"}
    assert max(times, key=times.get) == "a <-> c"
