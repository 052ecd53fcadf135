import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from clusters import LAB, PINGPONG_ARGUMENTS, read_launches, requires_lab
from conftest import PROGRAM, read_rows, run_mpimeter, wait_until


@requires_lab
@pytest.mark.serial
def test_emulator_is_labelled_verified_and_rate_limited():
    fabric = "lab:400mbit/c=100mbit/a+b=50mbit"
    arguments = "links --hosts a,b,c --sizes 64K --launches 1 --out r".split()
    run_mpimeter("run", *arguments, "--fabric", fabric)
    (launch,) = read_launches("r")
    assert [host["name"] for host in launch["hosts"]] == ["a", "b", "c"]
    assert launch["link_rate"] == 400e6 / 8 and {point["wire"] for point in launch["points"]} == {"verified"}
    assert {(row["fabric"], row["source"]) for row in read_rows("r")} == {(fabric, "emulated")}
    bits = {"".join(point["ends"]): 8 * point["volume"] / point["min"] for point in launch["points"]}
    assert bits["ab"] < 1.1 * 50e6 and max(bits["ac"], bits["bc"]) < 1.1 * 100e6


@requires_lab
@pytest.mark.serial
def test_point_above_maximum_frame_payload_rate_is_flagged():
    # 1800 B fit the burst, and each direction refills it during the whole round trip, so they reach nearly
    # twice the low rate, also on a loaded machine. 8 B cannot reach the high rate.
    run_mpimeter(
        "run",
        *PINGPONG_ARGUMENTS.split(),
        "--sizes",
        "8,1800",
        "--fabric",
        "lab:400kbit,lab:1gbit",
        "--out",
        "r",
    )
    flagged = set()
    for launch in read_launches("r"):
        for point in launch["points"]:
            share = point["volume"] / point["median"] / launch["link_rate"]
            assert point.get("flags", []) == (["above-link-rate"] if share > 1448 / 1514 else [])
            if "flags" in point:
                flagged.add((launch["fabric"], point["bytes"]))
    assert ("lab:400kbit", 1800) in flagged and ("lab:1gbit", 8) not in flagged


@requires_lab
def test_kernel_fabric_is_verified_by_exchanged_bytes():
    arguments = "wordcount --variant tuned --sizes 64K --ranks 2 --launches 1 --budget 0.001 --no-reference"
    run_mpimeter("run", *arguments.split(), "--fabric", "lab", "--out", "r")
    (launch,) = read_launches("r")
    assert (launch["fabric"], launch["points"][0]["wire"]) == ("lab:1gbit", "verified")
    assert launch["proof"]["counted"] >= launch["proof"]["payload"] > 10000


def find_processes_by_working_directory(directory):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if os.readlink(process / "cwd") == str(directory) and int(process.name) != os.getpid():
                found.append((process / "cmdline").read_bytes())
        except OSError:
            pass
    return found


@requires_lab
def test_killed_emulator_leaves_no_processes_or_files(tmp_path):
    Path("tmp").mkdir()
    before = sorted(os.listdir("/sys/class/net")), Path("/etc/hosts").read_text()
    command = [
        PROGRAM,
        "run",
        *PINGPONG_ARGUMENTS.split(),
        "--fabric",
        "lab",
        "--budget",
        "600",
        "--out",
        "r",
    ]
    driver = subprocess.Popen(command, env={**os.environ, "TMPDIR": str(tmp_path / "tmp")})
    try:
        wait_until(Path("r/scratch/records.jsonl").exists)
        assert len(find_processes_by_working_directory(tmp_path)) > 4
    finally:
        driver.kill()
        driver.wait()
    wait_until(lambda: not find_processes_by_working_directory(tmp_path))
    assert os.listdir("tmp") == []
    assert (sorted(os.listdir("/sys/class/net")), Path("/etc/hosts").read_text()) == before


@requires_lab
@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests already run without root")
def test_emulator_does_not_require_root():
    nobody = {"user": 65534, "group": 65534, "extra_groups": [], "cwd": "/", "capture_output": True}
    if subprocess.run(["unshare", "-Urnmpf", "--mount-proc", "true"], **nobody).returncode:
        pytest.skip("user namespaces are forbidden here")
    with tempfile.TemporaryDirectory(dir="/tmp") as directory:
        os.chmod(directory, 0o755)
        command = [shutil.copy(LAB, directory), "a=1000000", "b=1000000", "--", "/proc/fs/agent", "b"]
        # This user cannot write to the sanitizers' log directory, so their reports go to standard error.
        process = subprocess.run([*command, "uname -n"], env={"PATH": os.environ["PATH"]}, **nobody)
        assert (process.returncode, process.stdout, process.stderr) == (0, b"b\n", b"")


def test_other_fabrics_run_when_namespaces_are_forbidden():
    # The limit belongs to the new user namespace alone.
    forbid = ["unshare", "-Ur", "sh", "-c", 'echo 0 > /proc/sys/user/max_net_namespaces && exec "$@"', "sh"]
    if subprocess.run([*forbid, "true"], capture_output=True).returncode:
        forbid = []
    command = [*forbid, PROGRAM, "run", *PINGPONG_ARGUMENTS.split(), "--fabric", "lab,shm", "--out", "r"]
    process = subprocess.run(command, capture_output=True, text=True, timeout=120)
    if not forbid and "lab:1gbit" in process.stdout:
        pytest.skip("namespaces cannot be forbidden here")
    assert process.returncode == 0 and "lab is skipped" in process.stderr and "doctor" in process.stderr
    assert [launch["fabric"] for launch in read_launches("r")] == ["shm"]


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("--fabric lab:", "is not a rate"),
        ("--fabric lab:fast", "is not a rate"),
        ("--fabric lab:100", "such as 300mbit"),
        ("--fabric lab:nangbit", "is not a rate"),
        ("--fabric lab:1gbit/x=1mbit", "not one of the lab's hosts"),
        ("--fabric lab:1gbit/lab1", "/HOST=RATE"),
        ("--fabric lab:1gbit/lab1+lab1=1mbit", "/HOST+HOST=RATE"),
        ("--fabric lab:1gbit/lab1=2gbit", "not below"),
        ("--fabric lab --hosts localhost,b", "plain names"),
        ("--fabric lab --hosts " + ",".join(f"n{i}" for i in range(65)), "at most 64"),
    ],
)
def test_invalid_emulator_specification_is_rejected(arguments, message):
    assert message in run_mpimeter("run", *PINGPONG_ARGUMENTS.split(), *arguments.split(), status=2).stderr
