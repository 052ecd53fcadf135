"""Labels, file names and host names are never interpreted by a shell, a spreadsheet, XML or LaTeX."""
import csv
import io
import json
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from conftest import ROOT, read_rows, run_mpimeter
from resources import DRY_RUN, ONE_LAUNCH, write_file
from runs import make_sweep_launches, write_run


def test_labels_and_file_names_are_escaped_in_every_output():
    name = "=1+1 \"a\" 'b' `touch made` $(touch made) <script>x<script> 5%s_&\\input{x}\nend"
    flat = name.replace("\n", " ")
    write_file(f"{name}/{name}", "one two two")
    arguments = (
        "run",
        "wordcount",
        "--variant",
        "tuned",
        "--ranks",
        1,
        "--input",
        name,
        "--label",
        name,
        *ONE_LAUNCH,
    )
    run_mpimeter(*arguments, "--out", f"{name}.run")
    script = 'env() { printf "%s\\0" "$@"; }\n' + run_mpimeter(*arguments, "--dry-run").stdout
    passed = subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=True).stdout
    assert f"input={Path(name).absolute()}" in passed.split("\0")

    table = io.StringIO()
    csv.writer(table).writerows([("benchmark", "variant", "fabric", "ranks", "seconds"),
                                 *((name, name, name, ranks, 1 / ranks) for ranks in (1, 2))])
    run_mpimeter("import", write_file(f"{name}.csv", table.getvalue()), "--out", "imported")
    hosts = write_run("hosts", make_sweep_launches({8: 1.0}, hosts=[{"name": name}], mpi=name), notes=[name])
    runs = (f"{name}.run", "imported", hosts)
    cells = {cell for row in read_rows(*runs) for cell in row.values()}
    assert {cell for cell in cells if "touch" in cell} == {"'" + flat}
    assert json.dumps(name) in json.dumps(json.loads(run_mpimeter("show", *runs, "--format", "json").stdout))

    run_mpimeter("report", *runs, "--out", f"{name}.report")
    run_mpimeter(
        "compare",
        "--baseline",
        runs[0],
        "--candidate",
        "imported",
        "--junit",
        "junit.xml",
        "--report",
        "verdict",
        status=3,
    )
    assert any(flat in case.get("name") for case in ElementTree.parse("junit.xml").iter("testcase"))
    for page in (Path(f"{name}.report/index.html"), Path("verdict/index.html")):
        assert "<script" not in page.read_text() and "&lt;script&gt;x" in page.read_text()
    figures = [ElementTree.parse(path) for path in Path().rglob("*.svg")]
    assert any("`touch made`" in "".join(svg.getroot().itertext()) for svg in figures)
    assert not any(part.tag.endswith("script") for svg in figures for part in svg.iter())
    for path in Path().rglob("tables/*.csv"):
        assert not any(cell.startswith("=") for row in csv.reader(path.open()) for cell in row)
    latex = "".join(path.read_text() for path in Path().rglob("*.tex"))
    assert r"5\%s\_\&\textbackslash{}input\{x\}" in latex and r"\input{x}" not in latex
    assert not list(Path().rglob("made"))


def test_label_with_xml_markup_gives_well_formed_svg():
    run_mpimeter(
        "import", ROOT / "tests/data/logs/osu5_latency.txt", "--label", "a[b[0]]>1 &#xyz", "--out", "run"
    )
    run_mpimeter("report", "run", "--out", "report")
    figures = ["".join(ElementTree.parse(path).getroot().itertext()) for path in Path().rglob("*.svg")]
    assert figures and all("a[b[0]]>1&#xyz" in "".join(text.split()) for text in figures)


@pytest.mark.parametrize("host", ["a;b", "`b`", "$(b)", "a b", "-oX=y", "a'b", "a\nb", "<script>"])
def test_host_name_with_shell_metacharacters_is_rejected(host):
    assert (
        "is not a host name" in run_mpimeter("run", "barrier", f"--hosts={host}", *DRY_RUN, status=2).stderr
    )
