"""Writes large input files, and runs mpimeter under resource limits."""
import os
import resource
from pathlib import Path

import pytest
from conftest import IS_SANITIZED, run_mpimeter

DRY_RUN = ("--dry-run", "--launches", 1)
ONE_LAUNCH = ("--launches", 1, "--budget", 0.001)
MIB = 1 << 20


def run_with_limits(*arguments, status, memory=1024 * MIB, memory_resource=resource.RLIMIT_AS, seconds=10):
    """Limits each process to `memory` bytes and `seconds` of CPU time, except in a sanitized build."""
    def set_limits():
        resource.setrlimit(memory_resource, (memory, memory))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

    if IS_SANITIZED:
        return run_mpimeter(*arguments, status=status)
    if memory < 1024 * MIB and run_mpimeter("--version", status=None, preexec_fn=set_limits).returncode:
        pytest.skip("the libraries of this build exceed the memory limit")
    return run_mpimeter(*arguments, status=status, preexec_fn=set_limits)


def write_file(name, text, encoding="utf-8"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text.encode(encoding))
    return name


def write_sparse_file(name, size, start=""):
    os.truncate(write_file(name, start), size)
    return name


def write_repeated_text(name, start, piece, count):
    with open(name, "w") as file:
        file.write(start)
        file.writelines(piece for _ in range(count))
    return name
