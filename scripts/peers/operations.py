"""Times one library's dataframe operations: operations.py rows|columns|pandas|polars ROWS [NAME...].

Prints the cost of each and a digest of its result, as JSON. Under mpirun, the first two are the library.
"""
import ctypes
import json
import os
import re
import sys
import time
import zlib
from ctypes import byref, c_double, c_size_t
from pathlib import Path
from typing import Any, Callable, Dict, List

import numpy as np

Calls = Dict[str, Callable[[], Any]]
NAMES = [f"c{i}" for i in range(8)]
# Only these use the words, the integers and the file, which are slow to make.
TABLE_OPERATIONS = "read_csv", "write_csv", "apply-lower", "value_counts-words", "value_counts-integers"


class Data:
    """Eight float64 columns under shuffled integer labels, and one column each of integers and of words."""

    def __init__(self, rows: int, table_rows: int) -> None:
        rng = np.random.default_rng(1)
        self.columns = dict(zip(NAMES, rng.normal(size=(len(NAMES), rows))))
        self.gappy = {name: np.where(rng.random(rows) < 0.05, np.nan, x) for name, x in self.columns.items()}
        self.index, self.shuffled = rng.permutation(rows), rng.permutation(rows)
        self.some, self.mask = self.shuffled[: rows // 10], rng.random(rows) < 0.5
        self.bounds = int(self.index[rows // 4]), int(self.index[rows // 2])
        # NumPy's own Zipf numbers differ between its releases, and the peers may have different ones.
        self.integers = 10**9 // rng.integers(1, 1000, (3, rows))[:, :table_rows].prod(axis=0) % 100_000
        self.words = [f"Item-{number}" for number in self.integers.tolist()]
        side = int((rows * len(NAMES)) ** 0.5)
        self.square = rng.normal(size=(side, side))
        # Kendall's tau costs far more than the rest.
        self.short = {name: x[: max(1000, rows // 20)] for name, x in self.columns.items()}

    def write_table(self, path: str) -> None:
        with open(path, "w") as file:
            file.write("word,count,x,y\n")
            reals = (self.columns[name][: len(self.words)].tolist() for name in NAMES[:2])
            lines = zip(self.words, self.integers.tolist(), *reals)
            file.writelines(f"{word},{count},{x:.3f},{y}\n" for word, count, x, y in lines)


def make_pandas_calls(data: Data) -> Calls:
    import pandas as pd

    frame, other = pd.DataFrame(data.columns, data.index), pd.DataFrame(data.columns, data.shuffled)
    words, integers, square = pd.Series(data.words), pd.Series(data.integers), pd.DataFrame(data.square)
    beside = pd.DataFrame(data.gappy, frame.index)
    gappy, short, table = pd.DataFrame(data.gappy), pd.DataFrame(data.short), pd.read_csv("table.csv")
    return {
        "from_dict": lambda: pd.DataFrame.from_dict(data.columns),
        "from_dict-borrowing": lambda: pd.DataFrame(data.columns, copy=False),
        "read_csv": lambda: pd.read_csv("table.csv"),
        "write_csv": lambda: table.to_csv("out.csv"),
        "apply-lower": words.str.lower,
        "div-scalar": lambda: frame.div(3),
        "div-series": lambda: frame.div(frame["c0"], axis=0),
        "div-frame": lambda: frame.div(beside),
        "div-filling": lambda: frame.div(beside, fill_value=1),
        "div-aligning": lambda: frame.div(other),
        "drop-rows": lambda: frame.drop(index=data.some),
        "drop-columns": lambda: frame.drop(columns=NAMES[:2]),
        "loc-list": lambda: frame.loc[data.some],
        "loc-slice": lambda: frame.loc[data.bounds[0] : data.bounds[1]],
        "loc-mask": lambda: frame.loc[data.mask],
        "loc-cell": lambda: frame.loc[data.bounds[0], "c3"],
        "value_counts-words": words.value_counts,
        "value_counts-integers": integers.value_counts,
        "value_counts-distinct": frame["c0"].value_counts,
        "value_counts-bins": lambda: frame["c0"].value_counts(bins=20),
        "corr": frame.corr,
        "corr-with-gaps": gappy.corr,
        "corr-spearman": lambda: frame.corr("spearman"),
        "corr-kendall": lambda: short.corr("kendall"),
        "concat-rows": lambda: pd.concat([frame, other]),
        "concat-columns": lambda: pd.concat([frame, other], axis=1),
        "transpose": lambda: square.T.copy(),
    }


def make_polars_calls(data: Data) -> Calls:
    """Polars has no labels, so they are a column, and alignment is a join."""
    import polars as pl

    plain, square, table = (
        pl.DataFrame(data.columns),
        pl.DataFrame(data.square, orient="row"),
        pl.read_csv("table.csv"),
    )
    frame, other = (plain.with_columns(label=labels) for labels in (data.index, data.shuffled))
    words, integers, some = (
        pl.Series(data.words),
        pl.Series(data.integers),
        pl.DataFrame({"label": data.some}),
    )
    gappy, label, mask = pl.DataFrame(data.gappy).fill_nan(None), pl.col("label"), pl.Series(data.mask)
    pairs = [pl.corr(a, b).alias(a + b) for a in NAMES for b in NAMES if a < b]
    find: Any = frame["label"].index_of
    quotients = [pl.col(name) / pl.col(name + "_right") for name in NAMES]
    return {
        "from_dict": lambda: pl.from_dict(data.columns),
        "from_dict-borrowing": lambda: pl.from_dict(data.columns),  # It has no way that copies.
        "read_csv": lambda: pl.read_csv("table.csv"),
        "write_csv": lambda: table.with_row_index("").write_csv("out.csv"),
        "apply-lower": words.str.to_lowercase,
        "div-scalar": lambda: plain / 3,
        "div-series": lambda: plain.select(pl.all() / pl.col("c0")),
        "div-frame": lambda: plain / gappy,
        "div-filling": lambda: plain / gappy.fill_null(1),
        "div-aligning": lambda: frame.join(other, "label", "full", coalesce=True)
        .select(label, *quotients)
        .sort(label),
        "drop-rows": lambda: frame.join(some, "label", "anti", maintain_order="left"),
        "drop-columns": lambda: frame.drop(NAMES[:2]),
        "loc-list": lambda: some.join(frame, "label", "left", maintain_order="left"),
        "loc-slice": lambda: frame[find(data.bounds[0]) : find(data.bounds[1]) + 1],
        "loc-mask": lambda: frame.filter(mask),
        "loc-cell": lambda: frame.item(find(data.bounds[0]), "c3"),
        "value_counts-words": lambda: words.value_counts(sort=True),
        "value_counts-integers": lambda: integers.value_counts(sort=True),
        "value_counts-distinct": lambda: plain["c0"].value_counts(sort=True),
        "value_counts-bins": lambda: plain["c0"].hist(bin_count=20).sort("count", descending=True),
        "corr": plain.corr,
        "corr-with-gaps": lambda: gappy.select(pairs),
        "corr-spearman": lambda: plain.select(pl.all().rank()).corr(),
        "concat-rows": lambda: pl.concat([frame, other], rechunk=True),
        "concat-columns": lambda: frame.join(other, "label", "full", coalesce=True, maintain_order="left"),
        "transpose": square.transpose,
    }


def make_library_calls(data: Data, comm: Any, distribution: int) -> Calls:
    import frame_binding as mmf
    from frame_binding import library

    def create_frame(columns: Any, names: Any = None, index: Any = None) -> Any:
        return mmf.make_frame(
            "frame_new", comm, mmf.encode_table(list(columns), names, index), mmf.WHOLE, distribution
        )

    def read_table() -> Any:
        return mmf.make_frame("read_csv", comm, b"table.csv", None, distribution)

    frame, other = (
        create_frame(data.columns.values(), NAMES, labels) for labels in (data.index, data.shuffled)
    )
    every, table, one = library.mmf_all(), read_table(), c_size_t(1)
    words, integers = (
        table.loc(every, library.mmf_label(mmf.encode_value(name))) for name in ("word", "count")
    )
    first = frame.loc(every, library.mmf_label(mmf.encode_value("c0")))
    beside = create_frame(data.gappy.values(), NAMES, data.index)
    square, gappy, short = (
        create_frame(data.square.T),
        create_frame(data.gappy.values()),
        create_frame(data.short.values()),
    )
    entries = (mmf.Entry * 8)(
        *(mmf.Entry(mmf.encode_value(name), mmf.encode_array(x)) for name, x in data.columns.items())
    )
    listed, sliced = (
        library.mmf_list(mmf.encode_array(data.some)),
        library.mmf_slice(*map(mmf.encode_value, data.bounds)),
    )
    masked = library.mmf_mask(ctypes.c_void_p(data.mask.ctypes.data), c_size_t(len(data.mask)))
    rows = mmf.DropOptions(mmf.encode_array(data.some))
    columns = mmf.DropOptions(columns=mmf.encode_array(NAMES[:2]))
    found = mmf.Value()
    cell_arguments = mmf.encode_value(data.bounds[0]), mmf.encode_value("c3"), byref(found)

    def create_from_dict(source: int) -> Any:
        return mmf.make_frame("from_dict", comm, entries, c_size_t(8), 1, source, distribution)

    def get_cell() -> Any:
        mmf.check_status(library.mmf_loc_cell(frame, *cell_arguments))
        return mmf.decode_value(found)

    return {
        "from_dict": lambda: create_from_dict(mmf.WHOLE),
        "from_dict-borrowing": lambda: create_from_dict(mmf.WHOLE_BORROWED),
        "read_csv": read_table,
        "write_csv": lambda: mmf.check_status(library.mmf_write_csv(table, b"out.csv", None)),
        "apply-lower": lambda: words.apply(0, mmf.PIECEWISE, library.mmf_lowercase, None),
        "div-scalar": lambda: frame.div_scalar(c_double(3), None),
        "div-series": lambda: frame.div_series(first, 0),
        "div-frame": lambda: frame.div(beside, None),
        "div-filling": lambda: frame.div(beside, byref(c_double(1))),
        "div-aligning": lambda: frame.div(other, None),
        "drop-rows": lambda: frame.drop(byref(rows)),
        "drop-columns": lambda: frame.drop(byref(columns)),
        "loc-list": lambda: frame.loc(listed, every),
        "loc-slice": lambda: frame.loc(sliced, every),
        "loc-mask": lambda: frame.loc(masked, every),
        "loc-cell": get_cell,
        "value_counts-words": lambda: words.value_counts(None),
        "value_counts-integers": lambda: integers.value_counts(None),
        "value_counts-distinct": lambda: first.value_counts(None),
        "value_counts-bins": lambda: first.value_counts(byref(mmf.CountOptions(bins=20))),
        "corr": lambda: frame.corr(0, one),
        "corr-with-gaps": lambda: gappy.corr(0, one),
        "corr-spearman": lambda: frame.corr(1, one),
        "corr-kendall": lambda: short.corr(2, one),
        "concat-rows": lambda: mmf.concat_frames([frame, other], 0, False),
        "concat-columns": lambda: mmf.concat_frames([frame, other], 1, False),
        "transpose": square.transpose,
    }


def get_columns(implementation: str, result: Any) -> List[Any]:
    """The values of `result`, without its labels."""
    if result is None:
        kinds = [("row", float), ("word", object), ("count", float), ("x", float), ("y", float)]
        written = np.loadtxt("out.csv", kinds, delimiter=",", skiprows=1, encoding="utf-8")
        return [written[name] for name, _ in kinds]
    if isinstance(result, float):
        return [[result]]
    if implementation in ("pandas", "polars"):
        table = result.to_frame() if hasattr(result, "to_frame") else result
        if implementation == "pandas":
            return [column.to_numpy() for _, column in table.items()]
        return [column.to_numpy() for column in table if column.name != "label"]
    import frame_binding as mmf

    whole = result.collect()
    count = mmf.library.mmf_global_shape(whole).columns
    return [mmf.decode_array(mmf.library.mmf_local_column(whole, c_size_t(c))) for c in range(count)]


def compute_digest(name: str, columns: List[Any]) -> List[float]:
    """Two numbers for each column, which change with any of its values and with their order."""
    if name.startswith("value_counts"):  # Equal counts come in any order.
        columns = columns[-1:]
    if name == "corr-with-gaps":  # Polars gives only the pairs.
        values = np.array(columns)
        columns = [values[np.triu_indices(len(values), 1)] if values.shape[1] > 1 else values[:, 0]]
    numbers = []
    for column in columns:
        values = (
            [zlib.crc32(word.encode()) / 2**32 for word in column] if isinstance(column[0], str) else column
        )
        bounded = np.nan_to_num(np.arctan(np.asarray(values, float)), nan=2)
        numbers += [len(column), float(bounded @ np.cos(np.arange(len(column))))]
    return numbers


def read_memory_mb(kind: str) -> float:
    return int(re.findall(kind + r":\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6


def measure_call(call: Callable[[], Any], reduce_max: Callable[[float], float]) -> List[float]:
    """The best time of a few calls, and how far they raise the resident memory."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # restarts the peak
    before, times = read_memory_mb("VmRSS"), list[float]()
    while len(times) < 2 or (len(times) < 30 and sum(times[1:]) < 0.15):
        reduce_max(0)
        start = time.perf_counter()
        call()
        times.append(reduce_max(time.perf_counter() - start))
    return [min(times), reduce_max(max(0, read_memory_mb("VmHWM") - before))]


def main(implementation: str, rows: int, requested: List[str]) -> None:
    starts = tuple(requested) or ""
    data, world = Data(rows, rows if any(name.startswith(starts) for name in TABLE_OPERATIONS) else 1), None
    if implementation in ("rows", "columns"):
        import frame_binding as mmf

        world, comm = mmf.start_mpi()

    def reduce_max(seconds: float) -> float:
        return max(world.allgather(seconds)) if world else seconds

    is_root = not world or world.rank == 0
    if is_root and not os.path.exists("table.csv"):
        data.write_table("table.csv")
    reduce_max(0)
    if world:
        calls = make_library_calls(data, comm, mmf.BY_ROWS if implementation == "rows" else mmf.BY_COLUMNS)
    else:
        calls = (make_pandas_calls if implementation == "pandas" else make_polars_calls)(data)
    results = {
        name: {
            "cost": measure_call(call, reduce_max),
            "digest": compute_digest(
                name, get_columns(implementation, None if name == "write_csv" else call())
            ),
        }
        for name, call in calls.items()
        if name.startswith(starts)
    }
    if world and not results:
        sys.exit(f"no operation starts with {' or '.join(requested)}; they are {', '.join(calls)}")
    if is_root:
        print(json.dumps(results))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3:])
