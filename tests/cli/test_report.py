import re
import subprocess
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import example_runs
from conftest import run_mpimeter
from runs import make_kernel_launches, make_sweep_launches, write_run


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.sources, self.text = set(), [], [], ""
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name == "href"]
        self.sources += [value for name, value in attributes if name == "src"]

    def handle_data(self, data):
        self.text += data


def get_svg_text(svg):
    return " ".join(" ".join(ElementTree.fromstring(svg).itertext()).split())


def test_every_figure_has_three_formats_is_embedded_and_names_source():
    write_run("a", [{**each, "source": "simulated"} for each in example_runs.make_all_launches()])
    assert run_mpimeter("report", "a", "--out", "r").stdout == "r/index.html\n"
    page, scripts = Page("r/index.html"), sorted(Path("r/figures").glob("*.gp"))
    names = " ".join(script.name for script in scripts)
    for kind in ("latency", "bandwidth", "fabric-against", "variant-against", "sum-against", "speed-up",
                 "efficiency", "karp-flatt", "by-phase", "by-activity", "ranks-and-threads", "input-size"):
        assert kind in names
    for script in scripts:
        assert script.with_suffix(".png").read_bytes().startswith(b"\x89PNG")
        assert script.with_suffix(".pdf").read_bytes().rstrip().endswith(b"%%EOF")
    for data in [*Path("r/figures").glob("*.dat"), *Path("r/tables").glob("*.csv")]:
        assert "simulated" in data.read_text()
    assert len(page.sources) == len(scripts)
    for source in page.sources:
        assert "simulated" in get_svg_text(unquote(source.removeprefix("data:image/svg+xml,")))
    assert all(link.startswith("#") or Path("r", link).exists() for link in page.links)
    assert page.text.index("has a latency of") < page.text.index("peak bandwidth")


def test_points_above_link_rate_are_excluded_from_peaks_fits_and_findings():
    times = {1 << power: 1e-5 + (1 << power) / 1e8 for power in range(3, 23)}
    launches = make_sweep_launches({**times, 4096: 4096 / 5e8, 1 << 22: (1 << 22) / 7e8}, fabric="tcp")
    for each in (point for launch in launches for point in launch["points"]):
        each["flags"] = ["above-link-rate"] * (each["bytes"] in (4096, 1 << 22))
    run_mpimeter("report", write_run("a", launches + make_sweep_launches(times, fabric="ib")), "--out", "r")
    text = Page("r/index.html").text
    findings = text[: text.index("peak bandwidth")]
    assert "not counting sizes that beat the link's rate" in findings and "at 2 MiB" in findings
    assert not re.search("[57]00 MB/s|at 4 MiB", findings)
    fits = next(Path("r/tables").glob("*hockney*.csv")).read_text()
    assert fits.count("8 B to 2 MiB") == 1 and fits.count("tcp") == 1


def test_edited_script_redraws_its_figure_from_the_data_beside_it():
    run_mpimeter("report", write_run("a", make_sweep_launches({8: 2e-6, 16: 3e-6})), "--out", "r")
    script = next(Path("r/figures").glob("*-time.gp"))
    assert "8 2e-06 1.94e-06 2.06e-06\n" in script.with_suffix(".dat").read_text()
    script.write_text(script.read_text().replace("Message size", "Payload"))
    subprocess.run(["gnuplot", script.name], cwd=script.parent, check=True)
    text = get_svg_text(script.with_suffix(".svg").read_text())
    assert "Payload" in text and "Time (µs)" in text


def test_no_line_of_a_script_is_too_long_for_gnuplot_6():
    label = "e" + "\N{COMBINING ACUTE ACCENT}`" * 20 + "\N{COMBINING GRAVE ACCENT}" * 600
    launches = [
        each for name in (label, "x") for each in make_sweep_launches({8: 1e-29, 16: 1e29}, label=name)
    ]
    run_mpimeter("report", write_run("a", launches), "--out", "r")
    script = next(Path("r/figures").glob("*-time.gp"))
    assert max(map(len, script.read_bytes().splitlines())) < 1023 and "\\\n" in script.read_text()
    assert label in get_svg_text(script.with_suffix(".svg").read_text())


def test_labels_are_escaped():
    label = "`touch made` <i>&\"1' 5%s a_b \\n"
    launches = [each for name in (label, "x") for each in make_sweep_launches({8: 1.0, 16: 2.0}, label=name)]
    launches += [
        each
        for name in (label, "x")
        for each in make_sweep_launches({8: 1.0}, label=name, benchmark="../<b>")
    ]
    run_mpimeter("report", write_run("a", launches), "--out", "<r> 'x'")
    page = Page("<r> 'x'/index.html")
    assert label in page.text and not {"i", "b", "script"} & page.tags
    assert not list(Path().rglob("made"))
    figures = list(Path().rglob("*.svg"))
    assert len(figures) == 4
    for figure in figures:
        assert re.fullmatch(r"[a-z0-9-]+", figure.stem) and label in get_svg_text(figure.read_text())


def test_without_gnuplot_the_tables_are_still_written():
    write_run("a", make_sweep_launches({8: 1.0, 16: 2.0}))
    process = run_mpimeter("report", "a", "--out", "r", status=4, env={"PATH": ""})
    assert "install gnuplot-nox" in process.stderr and "2.00 s" in Page("r/index.html").text


def test_report_overwrites_only_a_previous_report():
    write_run("a", [])
    for _ in range(2):
        run_mpimeter("report", "a", "--out", "r")
    assert "holds no results" in Page("r/index.html").text
    Path("r/index.html").write_text("mine")
    assert "choose another --out" in run_mpimeter("report", "a", "--out", "r", status=2).stderr
    assert Path("r/index.html").read_text() == "mine"
    assert "--out DIR" in run_mpimeter("report", "a", status=2).stderr
    assert (
        "cannot create the directory" in run_mpimeter("report", "a", "--out", "r/index.html", status=2).stderr
    )


def test_regenerated_report_keeps_edited_files_and_removes_stale_files():
    both = [
        each
        for name in ("pingpong", "stream")
        for each in make_sweep_launches({8: 1.0, 16: 2.0}, benchmark=name)
    ]
    run_mpimeter("report", write_run("a", both), "--out", "r")
    script = Path("r/figures/pingpong-c-shm-time.gp")
    edited, data = script.read_text() + "# mine\n", script.with_suffix(".dat").read_text()
    script.write_text(edited)
    Path("r/figures/paper.gp").write_text("mine")
    write_run("b", make_sweep_launches({8: 3.0, 16: 4.0}))
    assert "r/edited-1" in run_mpimeter("report", "b", "--out", "r").stderr
    kept = Path("r/edited-1", script.name)
    assert (kept.read_text(), kept.with_suffix(".dat").read_text()) == (edited, data)
    assert {path.stem for path in kept.parent.iterdir()} == {script.stem}
    assert "# mine" not in script.read_text() and Path("r/figures/paper.gp").exists()
    assert not list(Path("r").rglob("stream*"))
    assert not run_mpimeter("report", "b", "--out", "r").stderr and not Path("r/edited-2").exists()


def test_bar_with_many_phases_has_total_length():
    phases = {f"time.p{number}": [0.001, "s"] for number in range(2000)}
    run_mpimeter(
        "report", write_run("r", make_kernel_launches(2, spread=[1], values=phases)), "--out", "page"
    )
    [data] = Path("page/figures").glob("*by-phase.dat")
    parts = [float(line.split()[1]) for line in data.read_text().splitlines() if line[:1].isdigit()]
    assert len(parts) == 41 and abs(sum(parts) - 2) < 1e-6 and "all others" in data.read_text()


def test_each_figure_is_passed_to_gnuplot_once():
    Path("gnuplot").write_text(f"#!/bin/sh\nprintf '%s\\n' \"$@\" >> '{Path('asked').absolute()}'\n")
    Path("gnuplot").chmod(0o755)
    launches = [
        each for number in range(501) for each in make_kernel_launches(1, spread=[1], benchmark=f"k{number}")
    ]
    run_mpimeter("report", write_run("r", launches), "--out", "page", env={"PATH": str(Path().absolute())})
    requested = [Path(word).name for word in Path("asked").read_text().split() if word != "-d"]
    assert sorted(requested) == sorted(path.name for path in Path("page/figures").glob("*.gp"))
    assert requested[500:]
