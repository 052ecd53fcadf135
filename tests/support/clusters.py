"""Mock clusters: the lab's hosts, and sysfs trees of hardware that this machine lacks."""
import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD, PROGRAM, run_mpimeter

LAB = BUILD / "libexec/mpimeter/lab"
PINGPONG_ARGUMENTS = "pingpong --variant c --sizes 64K --launches 1"


def is_emulator_available():
    return subprocess.run([LAB, "a=1000000", "--", "true"], capture_output=True).returncode == 0


requires_lab = pytest.mark.skipif(not is_emulator_available(), reason="the lab needs namespaces and iproute2")


def read_launches(run):
    return [json.loads(line) for line in Path(run, "launches.jsonl").read_text().splitlines()]


def run_on_cluster(script, status=0, env=None):
    """Runs a shell script on host a of two. `on HOST COMMAND` reaches either; `mpimeter` is the program."""
    settings = {
        "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}:/usr/sbin:/sbin",
        "OMPI_MCA_mpi_yield_when_idle": "1",  # each host binds its first rank to the same core
    }
    process = subprocess.run(
        [LAB, "a=1000000000", "b=1000000000", "--", "sh", "-ec", 'on() { /proc/fs/agent "$@"; }\n' + script],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
        env={**os.environ, **settings, **(env or {})},
    )
    assert process.returncode == status, process.stderr + process.stdout
    return process


def write_tree(root, files):
    """A Path as a value makes a link."""
    for name, value in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(value) if isinstance(value, Path) else path.write_text(f"{value}\n")
    return str(Path(root).resolve())


def make_port_files(
    name, state="4: ACTIVE", layer="InfiniBand", rate="100 Gb/sec (4X EDR)", gid="ffff:0a00:0001"
):
    directory = "class/infiniband/{}/ports/{}/".format(*name.split(":"))
    files = {"state": state, "link_layer": layer, "rate": rate, "counters/port_xmit_data": 0}
    files["gids/2"] = "0000:" * 5 + gid
    return {directory + file: value for file, value in files.items()}


def make_interface_files(name, kind=1, speed=1000):
    """The counters link to those of the real interface `name`."""
    counter = Path(f"/sys/class/net/{name}/statistics")
    files = {"type": kind, "operstate": "up", "speed": speed, "device/vendor": 0, "statistics": counter}
    return {f"class/net/{name}/{file}": value for file, value in files.items()}


def find_launcher():
    arguments = shlex.split(
        run_mpimeter("run", *PINGPONG_ARGUMENTS.split(), "--dry-run").stdout, comments=True
    )
    return arguments[arguments.index("--bind-to") - 1]


def write_launcher_wrapper(setting):
    """Returns the environment that selects an mpirun wrapper which overrides the variable in `setting`."""
    path = Path("mpirun").resolve()
    path.write_text(f'#!/bin/sh\nexec env {setting} {shlex.quote(find_launcher())} "$@"\n')
    path.chmod(0o755)
    return {"MPIMETER_MPIRUN": str(path)}
