"""mpimeter_frame.h as a C++ header."""
import os
import shlex
import subprocess
from pathlib import Path

from conftest import BUILD

PROGRAM = """
#include <mpimeter_frame.h>

int main() {
    const double numbers[] = {1.5, 2.5};
    const mmf_array array = mmf_reals(numbers, 2);
    mmf_value value = mmf_at(&array, 1);
    return value.type == MMF_FLOAT64 && value.real == 2.5 && mmf_all().kind == mmf_selector::MMF_ALL ? 0 : 1;
}
"""


def test_cpp_program_compiles_links_and_runs() -> None:
    Path("program.cpp").write_text(PROGRAM)
    compiler = shlex.split(os.environ.get("MPICXX", "mpicxx"))
    flags = ["-std=c++11", "-pedantic", "-Wall", "-Wextra", "-Werror", "-DOMPI_SKIP_MPICXX"]
    libraries = [f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lmpimeter-frame"]
    command = [*compiler, *flags, f"-I{BUILD}/include", "program.cpp", *libraries, "-o", "program"]
    subprocess.run(command, check=True)
    subprocess.run(["./program"], check=True)
