"""The checks of mk/configure.mk. Only the file `configuration` is built."""
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT

OPTIONAL_LIBRARIES = ["MSGPACK", "OPENBLAS", "STEMMER", "SIMGRID"]


def configure_build(*variables: str) -> subprocess.CompletedProcess:
    build = Path("build").absolute()
    inherited = ("MAKE", "MFLAGS", "WITH_", "OMPI_CC", "MPICH_CC", "I_MPI_CC")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(inherited)}
    command = ["make", "-C", ROOT, f"BUILD={build}", *variables, build / "configuration"]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def write_wrapper(name: str, body: str) -> Path:
    path = Path(name).absolute()
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def hide_library(name: str) -> str:
    """Returns the make variable under which the library `name` is not found."""
    if name == "SIMGRID":
        return "SMPICC="
    if name == "STEMMER":
        Path("libstemmer.h").write_text("#error\n")
        return f"CPPFLAGS=-I{Path.cwd()}"
    body = f'case "$*" in *{name.lower()}*) exit 1 ;; esac\nexec {shutil.which("pkg-config")} "$@"'
    return f"PKG_CONFIG={write_wrapper('pkg-config', body)}"


@pytest.mark.parametrize("variable, compiler", [("CC", "cc"), ("MPICC", os.environ.get("MPICC", "mpicc"))])
def test_old_compiler_is_rejected_with_required_version(variable: str, compiler: str) -> None:
    wrapper = write_wrapper("old-cc", f'exec {compiler} -U__GNUC__ -D__GNUC__=12 -U__clang_major__ "$@"')
    process = configure_build(f"{variable}={wrapper}")
    assert process.returncode == 2 and not Path("build/configuration").exists()
    assert f"{variable}={wrapper} is too old" in process.stderr and "GCC 16 or clang 22" in process.stderr


@pytest.mark.parametrize("name", OPTIONAL_LIBRARIES)
def test_missing_library_fails_only_if_required(name: str) -> None:
    process = configure_build(hide_library(name), f"WITH_{name}=1")
    assert process.returncode == 2 and f"WITH_{name}=1: the library was not found" in process.stderr
    assert configure_build(hide_library(name)).returncode == 0


@pytest.mark.parametrize("name", OPTIONAL_LIBRARIES)
def test_disabled_library_is_left_out(name: str) -> None:
    disabled_flag = "-DSMPIMAIN='\"\"'" if name == "SIMGRID" else f"-DHAVE_{name}=0"
    if configure_build(f"WITH_{name}=1").returncode:
        pytest.skip(f"the library {name} is not installed")
    assert disabled_flag not in Path("build/configuration").read_text()
    assert configure_build(f"WITH_{name}=0").returncode == 0
    assert disabled_flag in Path("build/configuration").read_text()


def test_invalid_switch_value_is_rejected() -> None:
    process = configure_build("WITH_SIMGRID=yes")
    assert process.returncode == 2 and "WITH_SIMGRID must be 0 or 1, not 'yes'" in process.stderr
