"""An installation works from any directory, wherever it is moved."""

import os
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD, ROOT


def run_make(*arguments):
    command = ["make", "-C", ROOT, "--assume-old=all", f"BUILD={BUILD}", *arguments]
    subprocess.run(command, check=True, capture_output=True)


def test_staged_installation_runs_after_it_is_moved(tmp_path):
    run_make("install", f"DESTDIR={tmp_path}/stage", "PREFIX=/opt/tools")
    home = Path("stage/opt/tools").rename(tmp_path / "my tools")
    Path("link").symlink_to(home / "bin/mpimeter")
    small = ["--launches", "1", "--sizes", "8", "--input", "nlp-small", "--ranks", "1", "--budget", "0.001"]
    subprocess.run(["./link", "run", "quick", *small, "--out", "r"], check=True, capture_output=True)
    subprocess.run(["./link", "report", "r", "--out", "page"], check=True, capture_output=True)
    assert str(BUILD) not in Path("r/launches.jsonl").read_text()
    assert list(Path("page").rglob("*.svg"))
    assert "\\-\\-launches" in (home / "share/man/man1/mpimeter.1").read_text()
    assert "--launches" in (home / "share/bash-completion/completions/mpimeter").read_text()


def test_uninstall_removes_only_installed_files(tmp_path):
    os.makedirs("prefix/bin")
    Path("prefix/bin/other").touch()
    run_make("install", f"PREFIX={tmp_path}/prefix")
    run_make("uninstall", f"PREFIX={tmp_path}/prefix")
    assert [path.name for path in Path("prefix").rglob("*") if not path.is_dir()] == ["other"]


def run_package_installer(absent, mpicc="site/bin/mpicc", user=0):
    """Runs scripts/packages with a mock pkg-config that lacks `absent`. Returns the process and apt's log."""
    mocks = {
        "pkg-config": f'[ "$2" != {absent} ]',
        "apt-get": 'echo "$@" >> apt.log',
        "id": f"echo {user}",
        "sudo": "false",
        **dict.fromkeys(["mpicc", "gnuplot"], "true"),
    }
    os.makedirs("site/bin")
    for name, script in mocks.items():
        Path("site/bin", name).write_text(f"#!/bin/sh\n{script}\n")
        Path("site/bin", name).chmod(0o755)
    Path("apt.log").touch()
    environment = {"PATH": f"{os.getcwd()}/site/bin:/usr/bin:/bin", "MPICC": mpicc, "CC": "true"}
    command = [ROOT / "scripts/packages", "install", "build", "bench"]
    return subprocess.run(command, env=environment, capture_output=True, text=True), Path(
        "apt.log"
    ).read_text()


def test_apt_is_not_called_when_required_packages_exist():
    process, apt_log = run_package_installer("openblas")
    assert (process.returncode, apt_log) == (0, "") and "libopenblas-dev" in process.stderr


def test_apt_installs_only_required_packages_with_external_mpi():
    process, apt_log = run_package_installer("gsl")
    assert process.returncode == 0 and apt_log.endswith("--no-remove libgsl-dev\n")


def test_install_command_is_printed_without_root():
    process, apt_log = run_package_installer("gsl", user=1000)
    assert (process.returncode, apt_log) == (2, "")
    assert "--no-install-recommends libgsl-dev\n" in process.stderr


@pytest.mark.parametrize("mpicc, hint", [("mpicc", "conda env update"), ("typo/mpicc", "correct MPICC")])
def test_apt_is_not_suggested_for_conda_or_invalid_mpicc(mpicc, hint):
    os.makedirs("site/conda-meta")
    process, apt_log = run_package_installer("gsl", mpicc)
    assert (process.returncode, apt_log) == (2, "") and hint in process.stderr
