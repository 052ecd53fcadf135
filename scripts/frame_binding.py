"""The dataframe library through ctypes, for comparing it with pandas. Not a supported interface."""
import ctypes
import os
from ctypes import c_bool, c_char, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from typing import Any, List, Optional, Sequence

import numpy as np

MISSING, INT64, FLOAT64, STRING, MIXED = range(5)
REPLICATED, BY_COLUMNS, BY_ROWS = range(3)
WHOLE, OWN_SHARE, WHOLE_BORROWED, OWN_SHARE_BORROWED = range(4)
EXPAND, REDUCE, PIECEWISE = range(3)
METHODS = ["pearson", "spearman", "kendall", "dot"]

library = ctypes.CDLL(os.environ["MPIMETER_BUILD"] + "/lib/libmpimeter-frame.so", ctypes.RTLD_GLOBAL)


class FrameError(Exception):
    """A status other than MMF_OK."""


def define_structure(name: str, **fields: Any) -> Any:
    return type(name, (ctypes.Structure,), {"_fields_": list(fields.items())})


POINTERS = dict.fromkeys("reals integers bytes offsets types strings values".split(), c_void_p)
Value = define_structure("Value", type=c_int, bits=c_int64, size=c_size_t)
Array = define_structure("Array", type=c_int, length=c_size_t, **POINTERS)
ArrayPointer = ctypes.POINTER(Array)
Table = define_structure(
    "Table", arrays=ArrayPointer, count=c_size_t, columns=ArrayPointer, index=ArrayPointer
)
Entry = define_structure("Entry", key=Value, values=Array, labels=ArrayPointer)
Shape = define_structure("Shape", rows=c_size_t, columns=c_size_t)
Selector = define_structure(
    "Selector",
    kind=c_int,
    first=Value,
    last=Value,
    labels=Array,
    mask=c_void_p,
    start=c_size_t,
    length=c_size_t,
)
DropOptions = define_structure("DropOptions", index=Array, columns=Array, ignore_absent=c_bool)
COUNT_FLAGS = dict.fromkeys("normalize ascending unsorted keep_missing".split(), c_bool)
CountOptions = define_structure("CountOptions", **COUNT_FLAGS, bins=c_size_t, weights=c_void_p)
READ_FLAGS = dict.fromkeys("as_text numeric_only as_reals strip_units".split(), c_bool)
DIALECT = dict(encoding=c_char_p, separator=c_char, decimal=c_char)
ReadOptions = define_structure(
    "ReadOptions", **DIALECT, columns=c_void_p, index=c_char_p, **READ_FLAGS, warn=c_void_p
)
Function = ctypes.CFUNCTYPE(c_void_p, ArrayPointer, Value, c_void_p, c_void_p)

RETURNS = {
    c_char_p: "message",
    c_size_t: "first_row",
    Shape: "global_shape",
    Value: "at integer real string",
    Array: "global_columns global_index local_index local_column",
    Selector: "all label list slice mask local_mask positions",
}
for kind, names in RETURNS.items():
    for function_name in names.split():
        getattr(library, "mmf_" + function_name).restype = kind

# What C structures point at must outlive them.
retained_objects: List[Any] = []


def retain_object(item: Any) -> Any:
    retained_objects.append(item)
    return item


def encode_value(item: Any) -> Any:
    if item is None or isinstance(item, str):
        return library.mmf_string(None if item is None else retain_object(item.encode()))
    if isinstance(item, (int, np.integer)):
        return library.mmf_integer(c_int64(int(item)))
    return library.mmf_real(c_double(item))


def decode_value(source: Any) -> Any:
    if source.type == STRING:
        return ctypes.string_at(source.bits, source.size).decode()
    return (
        source.bits
        if source.type == INT64
        else c_double.from_buffer(source, 8).value
        if source.type
        else np.nan
    )


def encode_array(items: Any) -> Any:
    dtype = getattr(items, "dtype", None)
    if dtype in ("float64", "int64"):
        data = retain_object(np.ascontiguousarray(items)).ctypes.data
        return (
            Array(FLOAT64, len(items), data) if dtype == "float64" else Array(INT64, len(items), None, data)
        )
    return Array(
        MIXED,
        len(items),
        values=ctypes.addressof(retain_object((Value * len(items))(*map(encode_value, items))))
    )


def decode_array(source: Any) -> Any:
    """A copy: a NumPy array of numbers, or else a list."""
    if source.length and (source.reals or source.integers):
        cells = ctypes.string_at(source.reals or source.integers, 8 * source.length)
        return np.frombuffer(cells, "float64" if source.reals else "int64")
    if source.length and source.type == STRING and source.types:
        offsets = np.frombuffer(ctypes.string_at(source.offsets, 8 * source.length + 8), "uint64").tolist()
        text, types = (
            ctypes.string_at(source.bytes, offsets[-1]),
            ctypes.string_at(source.types, source.length),
        )
        return [text[a:b].decode() if kind else np.nan for a, b, kind in zip(offsets, offsets[1:], types)]
    return [decode_value(library.mmf_at(ctypes.byref(source), c_size_t(i))) for i in range(source.length)]


def check_status(status: int) -> None:
    if status:
        raise FrameError(library.mmf_message().decode())


class Frame(c_void_p):
    """Calling `frame.NAME(...)` runs mmf_NAME and returns the frame that it makes."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return lambda *arguments: make_frame(name, self, *arguments)

    def __del__(self) -> None:
        library.mmf_free(self)


def make_frame(name: str, *arguments: Any) -> Frame:
    result = Frame()
    check_status(getattr(library, "mmf_" + name)(*arguments, ctypes.byref(result)))
    return result


def encode_labels(items: Optional[Sequence[Any]]) -> Any:
    return None if items is None else ctypes.pointer(encode_array(items))


def encode_table(columns: Sequence[Any], names: Any, index: Any) -> Any:
    arrays = (Array * len(columns))(*map(encode_array, columns))
    return ctypes.byref(Table(arrays, len(columns), encode_labels(names), encode_labels(index)))


def concat_frames(frames: Sequence[Frame], axis: int, renumber: bool) -> Frame:
    return make_frame(
        "concat", (c_void_p * len(frames))(*frames), c_size_t(len(frames)), axis, c_bool(renumber)
    )


def start_mpi() -> Any:
    """MPI_COMM_WORLD as mpi4py has it, and as C has it."""
    from mpi4py import MPI

    handle = c_int if MPI._sizeof(MPI.Comm) == ctypes.sizeof(c_int) else c_void_p
    return MPI.COMM_WORLD, handle.from_address(MPI._addressof(MPI.COMM_WORLD))
