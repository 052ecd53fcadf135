"""Checks an address-space limit before NumPy's OpenBLAS maps its work space, which it would retry for ever.

Some versions map it when they are loaded, and others at the first matrix product. Without a limit, these
functions do nothing.
"""
import mmap
import os
import resource
import sys
from typing import Any, Callable, NoReturn

MIB = 1 << 20
WORK_SPACE_BYTES = 130 * MIB  # for each thread, as in apps/dataframe/ops/blas_memory.c
LIBRARY_BYTES = 80 * MIB  # the shared libraries that NumPy maps before OpenBLAS initializes
MATRIX_ORDER = 128  # OpenBLAS multiplies smaller matrices without its work space


class AddressSpaceError(Exception):
    pass


def _has_limit() -> bool:
    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return any(limit != resource.RLIM_INFINITY for limit in limits)


def _require_address_space(size: int) -> None:
    try:
        mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE).close()
    except OSError as error:
        raise AddressSpaceError(
            f"out of memory: NumPy's OpenBLAS needs {size // MIB} MiB of address space; raise `ulimit -v`"
        ) from error


def guard_numpy_import(abort: Callable[[str], NoReturn]) -> None:
    """Makes the first import of NumPy call `abort` with a message if too little address space is left."""

    class NumpyImportGuard:
        def find_spec(self, name: str, *_: Any) -> None:
            if name != "numpy":
                return
            thread_count = os.environ.get("OPENBLAS_NUM_THREADS", "")
            work_space_count = int(thread_count) if thread_count.isdigit() else 1
            try:
                _require_address_space(LIBRARY_BYTES + work_space_count * WORK_SPACE_BYTES)
            except AddressSpaceError as error:
                abort(str(error))

    if _has_limit():
        sys.meta_path.insert(0, NumpyImportGuard())  # type: ignore[arg-type]


def reserve_work_space() -> None:
    """Makes OpenBLAS map its work space, which it keeps, before the kernel allocates its data."""
    if not _has_limit():
        return
    import numpy

    matrix = numpy.ones((MATRIX_ORDER, MATRIX_ORDER))
    _require_address_space(WORK_SPACE_BYTES)
    numpy.matmul(matrix, matrix)
