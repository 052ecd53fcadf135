"""A user's program: independent copies get no speed-up, and another MPI library is named. Also the settings
of a resumed run, and the hosts of the variants that use no MPI."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from clusters import find_launcher, read_launches, requires_lab, run_on_cluster
from conftest import BUILD, ROOT, read_rows, require_variant, run_mpimeter

MPICC = os.environ.get("MPICC", "mpicc")
IS_OPEN_MPI = '"open_mpi": 0' not in (BUILD / "libexec/mpimeter/mpi.facts").read_text()
SERIAL = "int main(void) { return 0; }"
OPENMP = "#include <omp.h>\nint main(void) { return omp_get_max_threads() < 1; }"
# As Open MPI's Fortran bindings and static executables do, it bypasses a preloaded MPI_Init.
UNPROBED = "#include <mpi.h>\nint main(void) { PMPI_Init(0, 0); return PMPI_Finalize(); }"
FORTRAN = 'program p\ninclude "mpif.h"\ninteger e\ncall mpi_init(e)\ncall mpi_finalize(e)\nend\n'
# A mock MPI library of the other ABI, in which any call with mpimeter's handles crashes.
FOREIGN_LIBRARY = """
int PMPI_Init(int *argc, char ***argv) { return 0; }
int MPI_Init(int *argc, char ***argv) { return 0; }
int MPI_Finalize(void) { return 0; }
int MPI_Comm_size(void) { __builtin_trap(); }
""" + ("" if IS_OPEN_MPI else "char ompi_mpi_comm_world[512];")
FOREIGN_PROGRAM = """
int MPI_Init(int *, char ***), MPI_Finalize(void);
int main(void) { MPI_Init(0, 0); return MPI_Finalize(); }
"""


def compile_program(source: str, *flags: str, compiler: str = "cc", output: str = "program") -> str:
    Path("source.c").write_text(source)
    subprocess.run([compiler, "source.c", "-o", output, *flags], check=True)
    return f"./{output}"


def compile_foreign_program() -> str:
    compile_program(FOREIGN_LIBRARY, "-shared", "-fPIC", output="libmpich.so.12")
    return compile_program(FOREIGN_PROGRAM, "-L.", "-l:libmpich.so.12", f"-Wl,-rpath,{Path.cwd()}")


def write_script(name: str, body: str) -> str:
    Path(name).write_text(f"#!/bin/sh\n{body}\n")
    Path(name).chmod(0o755)
    return f"./{name}"


def run_program(options: str, *command: str, **settings) -> subprocess.CompletedProcess:
    return run_mpimeter("run", *options.split(), "--launches", 1, "--out", "r", "--", *command, **settings)


def get_workers() -> set[tuple[int, int]]:
    return {(launch["ranks"], launch["threads"]) for launch in read_launches("r")}


@pytest.mark.parametrize("source", [SERIAL, OPENMP], ids=["serial", "openmp"])
def test_program_without_mpi_is_planned_on_one_rank_only(source):
    program = compile_program(source, "-fopenmp")
    assert "links no MPI library" in run_program("--ranks 1,2", program, status=2).stderr
    assert not Path("r").exists()
    assert "on one rank only" in run_program("--threads 1,2", program).stderr
    assert get_workers() == {(1, 1), (1, 2)}


@pytest.mark.parametrize("kind", ["static", "script"])
def test_independent_copies_are_rejected_after_one_launch(kind):
    if kind == "static" and subprocess.getoutput("cc -print-file-name=libc.a") == "libc.a":
        pytest.skip("there is no static C library")
    program = compile_program(SERIAL, "-static") if kind == "static" else write_script("job", "echo >> log")
    process = run_program("--ranks 1,2,4", program, status=2)
    assert "independent copies" in process.stderr and not process.stdout and not Path("r").exists()
    assert kind == "static" or Path("log").read_text() == "\n\n"


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="the default is one rank")
def test_default_rank_counts_are_dropped_for_a_script_without_mpi():
    assert "on one rank only" in run_program("--threads 1,2", write_script("job", "true")).stderr
    assert get_workers() == {(1, 1), (1, 2)}
    assert '"complete"' in Path("r/run.jsonl").read_text()


def test_no_mpi_check_accepts_ranks_that_share_work_by_other_means():
    run_program("--ranks 2 --no-mpi-check", compile_program(SERIAL))
    assert get_workers() == {(2, 1)}


def test_unprobed_program_is_rejected_under_another_librarys_launcher():
    program = compile_program(UNPROBED, compiler=MPICC)
    body = 'until [ "${1##*/}" = pin ]; do shift; done\n"$@" && "$@"'
    process = run_program(
        "--ranks 2", program, status=2, env={"MPIMETER_MPIRUN": write_script("mpirun", body)}
    )
    assert "independent" in process.stderr and "another MPI library" in process.stderr
    assert not Path("r").exists()


@pytest.mark.parametrize(
    "source, variant",
    [
        (UNPROBED, "with-launch"),
        ((ROOT / "tests/support/programs/sleeper.c").read_text(), "init-to-finalize"),
    ],
    ids=["unprobed", "probed"],
)
def test_mpi_program_in_a_wrapper_script_runs_on_two_ranks(source, variant):
    run_program("--ranks 2", write_script("job", compile_program(source, compiler=MPICC) + " 1\ntrue"))
    assert {(row["variant"], row["ranks"]) for row in read_rows("r")} == {(variant, "2")}


def test_fortran_program_runs_on_two_ranks():
    Path("p.f90").write_text(FORTRAN)
    compiler = shutil.which("mpif90", path=str(Path(find_launcher()).parent))
    if not compiler or subprocess.run([compiler, "p.f90", "-o", "p"], capture_output=True).returncode:
        pytest.skip("there is no Fortran compiler")
    run_program("--ranks 2", "./p")
    assert get_workers() == {(2, 1)}


def test_mpi4py_script_is_timed_without_its_launch():
    pytest.importorskip("mpi4py")
    require_variant("pingpong", "mpi4py")
    run_program("--ranks 2", sys.executable, "-c", "from mpi4py import MPI; MPI.COMM_WORLD.Barrier()")
    assert {(row["variant"], row["ranks"]) for row in read_rows("r")} == {("init-to-finalize", "2")}


def test_foreign_mpi_library_is_reported_before_launch():
    launcher = {"MPIMETER_MPIRUN": write_script("mpirun", "touch launched")}
    process = run_program("--ranks 1,2", compile_foreign_program(), status=2, env=launcher)
    assert "libmpich.so.12, but mpimeter was built with" in process.stderr and not Path("launched").exists()


def test_foreign_mpi_library_in_wrapper_script_is_reported_at_mpi_init():
    process = run_program("--ranks 2", write_script("job", compile_foreign_program()), status=2)
    assert process.stderr.count("libmpich.so.12, but mpimeter was built with") == 1


def test_foreign_mpi_library_runs_on_one_rank():
    run_program("--ranks 1", compile_foreign_program())
    assert {row["variant"] for row in read_rows("r")} == {"with-launch"}


@requires_lab
def test_pandas_runs_on_the_first_given_host():
    require_variant("value-counts", "pandas")
    Path("t.csv").write_text("city\nOslo\nLima\nOslo\n")
    options = "--variant pandas --input t.csv --column city --launches 1 --budget 0.001 --no-reference"
    run_on_cluster(f"mpimeter run value-counts {options} --hosts b,a --fabric auto --out r")
    assert [rank["host"] for rank in read_launches("r")[0]["placement"]] == ["b"]


@pytest.mark.parametrize("variant", ["pandas", "pyspark"])
def test_variant_without_mpi_uses_the_launcher_only_for_other_hosts(variant):
    require_variant("dedup", variant)
    arguments = ["run", "dedup", "--variant", variant, "--fabric", "auto", "--dry-run"]
    remote = run_mpimeter(*arguments, "--hosts", "a:1,b:1", env={"JAVA_HOME": "/opt/java"}).stdout
    assert {"a:1", "JAVA_HOME=/opt/java"} < set(shlex.split(remote, comments=True))
    assert "--bind-to" not in run_mpimeter(*arguments).stdout


def test_resume_rejects_changed_transport_settings_but_not_a_new_allocations():
    program = compile_program((ROOT / "tests/support/programs/sleeper.c").read_text(), compiler=MPICC)
    run_mpimeter("run", "--ranks", 1, "--launches", 2, "--out", "r", "--", program, 1)
    for path in [Path("r/run.jsonl"), Path("r/launches.jsonl")]:
        path.write_text(path.read_text().splitlines(keepends=True)[0])
    process = run_mpimeter("run", "--resume", "r", env={"UCX_RNDV_THRESH": "9"}, status=2)
    assert "MCA and UCX settings differ" in process.stderr and len(read_launches("r")) == 1
    run_mpimeter("run", "--resume", "r", env={"OMPI_MCA_plm_slurm_args": "-v", "UCX_POSIX_DIR": "/dev/shm"})
    assert len(read_launches("r")) == 2
