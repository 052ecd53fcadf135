"""No command overwrites or reads its own input, loses an edit, or changes a replaced file's permissions."""

import contextlib
import json
import os
import shutil
import stat
import struct
import subprocess
from pathlib import Path

import pytest
from conftest import PROGRAM, run_mpimeter
from runs import make_sweep_launches, write_run

COUNTS = "one\t2\ntwo\t1\n"


def snapshot_files() -> dict[Path, bytes | None]:
    return {path: path.read_bytes() if path.is_file() else None for path in Path().rglob("*")}


def get_mode(path: str | Path) -> int:
    return stat.S_IMODE(os.stat(path).st_mode)


def assert_rejected(command: str, message: str) -> None:
    before = snapshot_files()
    assert message in run_mpimeter(*command.split(), status=2).stderr
    assert snapshot_files() == before


def count_words(out: str) -> None:
    run_mpimeter("app", "wordcount", "books", "--ranks", 1, "--out", out)


@pytest.fixture(autouse=True)
def create_inputs(tmp_path: Path) -> None:
    (tmp_path / "books/deep").mkdir(parents=True)
    (tmp_path / "books/a.txt").write_text("one two one\n")
    write_run(tmp_path / "run", make_sweep_launches({8: 1e-6, 1 << 20: 1e-3}, time_name="latency"))


@pytest.mark.parametrize(
    "out", ["books/a.txt", "books/new.tsv", "books/deep/new", "alias/new", "dangling", "run/../books/new"]
)
def test_output_inside_input_directory_is_rejected(out: str) -> None:
    Path("alias").symlink_to("books/deep")
    Path("dangling").symlink_to("books/new.tsv")
    assert_rejected(f"app wordcount books --out {out}", f"--out {out} would be read as part of the input")


@pytest.mark.parametrize("link_kind", ["symbolic", "dangling", "hard"])
def test_output_linked_from_input_directory_is_rejected(link_kind: str) -> None:
    if link_kind != "dangling":
        Path("out.tsv").write_text("a document")
    if link_kind == "hard":
        os.link("out.tsv", "books/deep/link")
    else:
        os.symlink("../../out.tsv", "books/deep/link")
    assert_rejected("app wordcount books --out out.tsv", "books/deep/link")


@pytest.mark.parametrize("command", ["dedup books --stopwords list", "wordcount books --hostfile list"])
def test_output_naming_an_option_file_is_rejected(command: str) -> None:
    Path("list").write_text("localhost\n")
    os.link("list", "hard")
    for out in ("list", "hard"):
        assert_rejected(f"app {command} --out {out}", f"--out {out} is the input itself")


def test_standard_output_redirected_into_input_is_rejected() -> None:
    with open("books/counts.tsv", "w") as out:
        process = subprocess.run([PROGRAM, "app", "wordcount", "books"], stdout=out, stderr=subprocess.PIPE)
    assert process.returncode == 2 and b"would be read as part of the input" in process.stderr


def test_run_inside_input_is_rejected_before_creating_directories() -> None:
    assert_rejected("run wordcount --input books --out books/new/run", "would be read as part of the input")
    assert_rejected("run wordcount --input .", "would be read as part of the input")


def test_output_beside_input_is_written_through_a_link() -> None:
    Path("books/loop").symlink_to("loop")
    Path("books/parent").symlink_to("..")
    Path("link").symlink_to("books.tsv")
    count_words("link")
    assert Path("link").is_symlink() and Path("books.tsv").read_text() == COUNTS


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_app_keeps_mode_and_owner(mode: int) -> None:
    Path("out").write_text("old")
    os.chmod("out", mode)
    with contextlib.suppress(OSError):  # only root may do this
        os.chown("out", 12345, 23456)
    owner = (os.stat("out").st_uid, os.stat("out").st_gid)
    count_words("out")
    assert Path("out").read_text() == COUNTS
    assert (get_mode("out"), os.stat("out").st_uid, os.stat("out").st_gid) == (mode, *owner)


def test_replaced_file_keeps_access_acl() -> None:
    no_id = 0xFFFFFFFF
    # Tag, permissions and ID of user::rw-, user:UID:r--, group::---, mask::r-- and other::---.
    entries = [(1, 6, no_id), (2, 4, os.geteuid()), (4, 0, no_id), (16, 4, no_id), (32, 0, no_id)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    Path("net.xml").touch()
    try:
        os.setxattr("net.xml", "system.posix_acl_access", acl)
    except OSError:
        pytest.skip("the file system has no ACLs")
    run_mpimeter("platform", "run", "--out", "net.xml")
    assert os.getxattr("net.xml", "system.posix_acl_access") == acl and Path("net.xml").read_text()


@pytest.mark.parametrize("name", ["run.jsonl", "launches.jsonl", "samples.jsonl", "baseline.txt"])
def test_output_naming_a_run_file_is_rejected(name: str) -> None:
    Path("link.xml").symlink_to(f"run/{name}")
    for command in (
        f"app wordcount books --out run/{name}",
        "app wordcount books --out link.xml",
        "platform run --out link.xml",
    ):
        assert_rejected(command, "names a file of a stored run or baseline")


def test_platform_replaces_only_an_unedited_platform() -> None:
    run_mpimeter("platform", "run", "--out", "net.xml")
    os.chmod("net.xml", 0o600)
    run_mpimeter("platform", "run", "--out", "net.xml", "--nodes", 4)
    text = Path("net.xml").read_text()
    assert 'radical="1-4"' in text and get_mode("net.xml") == 0o600
    for other in (text.replace("1Gf", "2Gf"), text + "<!-- note -->\n", "<project/>\n"):
        Path("net.xml").write_text(other)
        assert_rejected("platform run --out net.xml", "was edited, or not written by `mpimeter platform`")
    Path("net.xml").write_text("".join(line for line in text.splitlines(True) if "digest" not in line))
    run_mpimeter("platform", "run", "--out", "net.xml", "--nodes", 4)
    assert Path("net.xml").read_text() == text


@pytest.mark.parametrize(
    "command", ["report run --out", "trend run --report", "compare --baseline run --candidate run --report"]
)
def test_edited_report_page_is_kept(command: str) -> None:
    run_mpimeter(*command.split(), "report", status=None)
    page = Path("report/index.html")
    edited = page.read_text().replace("</main>", "<p>My conclusion</p></main>")
    page.write_text(edited)
    page.chmod(0o600)
    assert "report/edited-1" in run_mpimeter(*command.split(), "report", status=None).stderr
    assert Path("report/edited-1/index.html").read_text() == edited
    assert "</main>" in page.read_text() and "My conclusion" not in page.read_text()
    assert get_mode(page) == get_mode("report/edited-1/index.html") == 0o600


def test_page_of_release_0_2_0_is_kept() -> None:
    run_mpimeter("report", "run", "--out", "report")
    listing = Path("report/.written.json")
    digests = json.loads(listing.read_text())
    del digests["index.html"]
    listing.write_text(json.dumps(digests))
    run_mpimeter("report", "run", "--out", "report")
    assert os.listdir("report/edited-1") == ["index.html"]


def test_report_preserves_modes_and_linked_files() -> None:
    run_mpimeter("report", "run", "--out", "report")
    files = [path for path in Path("report").rglob("*") if path.is_file()]
    for path in files:
        path.chmod(0o640)
    backed_up, linked = next(Path("report").rglob("*.svg")), next(Path("report").rglob("*.png"))
    os.link(backed_up, "backup.svg")
    backup = backed_up.read_bytes()
    shutil.rmtree("run")
    write_run("run", make_sweep_launches({8: 5e-6, 1 << 20: 9e-3}, time_name="latency"))
    assert not run_mpimeter("report", "run", "--out", "report").stderr
    assert {get_mode(path) for path in files} == {0o640} and all(path.stat().st_size for path in files)
    assert Path("backup.svg").read_bytes() == backup != backed_up.read_bytes()
    linked.unlink()
    linked.symlink_to("../../paper.png")
    run_mpimeter("report", "run", "--out", "report")
    assert not Path("paper.png").exists() and Path("report/edited-1", linked.name).is_symlink()


def test_report_without_gnuplot_leaves_no_stale_or_empty_image() -> None:
    run_mpimeter("report", "run", "--out", "report")
    run_mpimeter("report", "run", "--out", "report", status=4, env={"PATH": ""})
    assert {path.suffix for path in Path("report/figures").iterdir()} == {".gp", ".dat"}
