"""The studies: the analysis reproduces their published numbers, and claim verdicts depend on the data."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT, read_rows, require_variant, run_mpimeter
from runs import make_kernel_launches, make_sweep_launches, write_run

EXHIBITS = {
    "nlp-thesis": [f"Figure 3.{n}" for n in range(1, 9)] + [f"Figure 4.{n}" for n in range(1, 17)],
    "pandas-thesis": [f"Figure 5-{n}" for n in [1, 2, 3, 4, 11, 12, 13, 14, 15]]
    + [f"Table 5-{n}" for n in range(1, 9)],
    "mapreduce-report": [
        f"Figure {n}" for n in [2, 3, 4, 6, 7, "8a", "8b", "8c", 10, 11, "12a", "12b", "12c"]
    ],
}


def parse_markdown_table(text, title):
    body = text[text.index(title) :]
    lines = re.search(r"(^\|.*\n)+", body, re.M).group().splitlines()
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in lines[2:]]


def show_study(suite, launches):
    run = write_run(f"r{len(list(Path().iterdir()))}", launches, suites=[suite])
    return run_mpimeter("show", run, "--format", "markdown").stdout.replace("\\", "")


def test_published_runs_reproduce_published_tables():
    text = show_study(
        "pandas-thesis", make_kernel_launches(1.0, benchmark="dedup", variant="serial", input="books")
    )
    books, news = (parse_markdown_table(text, f"Table 5-{n}.") for n in [2, 6])
    assert [row[-3] for row in books] == ["20.09×", "32.40×", "45.79×", "60.50×"]
    assert [row[-3] for row in news] == ["2.62×", "5.31×", "8.07×", "6.43×"]
    assert books[0][1:4] == ["published", "32", "644.31 s"]
    assert books[0][-5:] == ["637.29 s", "618.52 s", "20.09×", "62.8%", "0.0191"]
    serial = {row[1]: row[-2:] for row in parse_markdown_table(text, "Table 5-1.")}
    assert serial == {"measured": ["1.00 s", "970 ms"], "published": ["12804.66 s", "12714.61 s"]}
    assert {row["source"] for row in read_rows("r0")} == {"measured"}


@pytest.mark.parametrize("slowdown, verdict", [(1.02, "holds"), (1.5, "differs")])
def test_claim_verdict_depends_on_measured_ratio(slowdown, verdict):
    text = show_study(
        "nlp-thesis",
        make_sweep_launches({8: 1e-6, 4096: 1e-5})
        + make_sweep_launches({8: 9e-6, 4096: slowdown * 1e-5}, variant="mpi4py"),
    )
    [(case, figure, actual_verdict)] = parse_markdown_table(text, "Claim: mpi4py adds little")
    assert "4 KiB" in case and float(figure.split()[0]) == slowdown and actual_verdict == verdict
    assert parse_markdown_table(text, "Claim: Overlap is poor")[0][-1] == "not tested"


def test_oversubscribed_and_published_points_do_not_decide_claims():
    def make_corr_launches(seconds, ranks, **fields):
        return make_kernel_launches(
            9, ranks, benchmark="corr", variant="frame", values={"time.operation": [seconds, "s"]}, **fields
        )

    text = show_study(
        "pandas-thesis",
        make_corr_launches(1, 1)
        + make_corr_launches(0.5, 2)
        + make_corr_launches(7, 8, flags=["oversubscribed"]),
    )
    assert sorted(row[-1] for row in parse_markdown_table(text, "Claim: corr")) == [
        "as published",
        "as published",
        "differs",
    ]
    assert "“The library beats PySpark” is not tested" in text


@pytest.mark.parametrize("suite", EXHIBITS)
def test_suite_plans_points_for_every_exhibit(suite):
    study = json.loads((ROOT / f"results/published/{suite}.json").read_text())
    assert sorted(exhibit["number"] for exhibit in study["exhibits"]) == sorted(EXHIBITS[suite])
    for exhibit in study["exhibits"]:
        require_variant(exhibit["select"]["benchmark"], None)
    for size in [[], ["--full"]]:
        plan = run_mpimeter("run", suite, *size, "--dry-run")
        assert ("Scaled down" in plan.stderr) == (not size)
        for exhibit in study["exhibits"]:
            assert f"benchmark={exhibit['select']['benchmark']} " in plan.stdout


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_study_tables_compile_with_latex():
    run = write_run(
        "r",
        make_kernel_launches(1.0, benchmark="dedup", variant="serial", input="books"),
        suites=["pandas-thesis"],
    )
    Path("t.tex").write_text(run_mpimeter("show", run, "--format", "latex").stdout)
    subprocess.run(
        ["pdflatex", "-halt-on-error", "t.tex"], check=True, capture_output=True, stdin=subprocess.DEVNULL
    )
