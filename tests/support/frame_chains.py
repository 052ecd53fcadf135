"""Seeded chains of operations, here and in pandas, under mpirun: frame_chains.py FIRST_SEED COUNT [ROWS]."""
import collections
import ctypes
import random
import sys
import traceback
import warnings
from ctypes import byref, c_double, c_size_t

import frame_binding as mmf
import numpy as np
import pandas as pd
from frame_binding import library

PANDAS = int(pd.__version__.split(".")[0])
if PANDAS >= 3:
    pd.set_option("future.infer_string", False)  # the chains know text by its dtype, object
    pd.DataFrame.applymap = pd.DataFrame.map

WORLD, COMM = mmf.start_mpi()
WORDS = [
    "a",
    "B",
    "ab",
    "Zoë",
    "ΟΔΟΣ",
    "İz",
    "x,y",
    'say "hi"',
    "two\nlines",
    "Long word " * 4,
    "Long word " * 5,
]
NAMES = list("pqrstuvwxyz")
# Long frames take other paths: in chunks, through caches, and straight from column to column.
ROW_COUNTS = [int(rows) for rows in sys.argv[3:]] or [1, 2, 5, 9, 23]
CALLBACK_ERROR = ctypes.create_string_buffer(b"callback failed")


class UnsupportedOperation(Exception):
    """The operation does not fit this frame, or the library documents a difference from pandas there."""


def require_precondition(condition):
    if not condition:
        raise UnsupportedOperation


def generate_values(rng, kind, count):
    missing_fraction = rng.choice([0, 0, 0.2, 0.7])
    if kind == "int":
        offset, maximum = rng.choice([0, 0, 0, 2**62]), rng.choice([4, 4, count])
        return np.array([offset + rng.randint(-2, maximum) for _ in range(count)], "int64")
    if kind == "text":
        return np.array(
            [np.nan if i and rng.random() < missing_fraction else rng.choice(WORDS) for i in range(count)],
            object,
        )
    offset, coarse = rng.choice([0, 0, 1e6]), rng.random() < 0.4
    values = [
        rng.choice([0, 0.5, 1, -3, 2, 2, np.inf]) if coarse else rng.gauss(offset, 1) for _ in range(count)
    ]
    return np.array([np.nan if rng.random() < missing_fraction else value for value in values], "float64")


def generate_labels(rng, count, text, repeats=False):
    pool = [f"r{i:02}" for i in range(count + 4)] if text else range(0, 2 * count + 8, 2)
    labels = rng.choices(pool, k=count) if repeats else rng.sample(pool, count)
    return pd.Index(sorted(labels, reverse=rng.random() < 0.3) if rng.random() < 0.5 else labels)


def generate_table(rng, numeric, like=None):
    rows, text_index = rng.choice(ROW_COUNTS), rng.random() < 0.5
    names = rng.sample(NAMES, rng.randint(1, 7))
    if like is not None:
        text_index = like.index.dtype == object
        names = names if like.columns.dtype == object else rng.sample(range(8), len(names))
        names = list(like.columns) if rng.random() < 0.4 and like.shape[1] else names
    index = generate_labels(rng, rows, text_index, rng.random() < 0.2)
    if like is not None and len(like) and rng.random() < 0.4:
        index = like.index
    elif not text_index and rng.random() < 0.5:
        index = pd.RangeIndex(rows)
    kinds = ["int", "float64", "float64"] + ([] if numeric else ["text"])
    table = pd.DataFrame(
        {i: generate_values(rng, rng.choice(kinds), len(index)) for i in range(len(names))}, index
    )
    return table.set_axis(names, axis=1)


def get_columns(table):
    return [table.iloc[:, c].to_numpy() for c in range(table.shape[1])]


def choose_local_partition(rng, count):
    cuts = [0, *sorted(rng.randint(0, count) for _ in range(WORLD.size - 1)), count]
    return slice(cuts[WORLD.rank], cuts[WORLD.rank + 1])


def construct_frame(rng, table):
    """The table in the library, by any of the constructors and in any distribution."""
    distribution, source, constructor = rng.randrange(3), rng.randrange(2), rng.randrange(4)
    borrowed = mmf.WHOLE_BORROWED * rng.randrange(2)
    counting = table.index.equals(pd.RangeIndex(len(table)))
    unique = table.index.is_unique and table.columns.is_unique
    axis = 0 if constructor == 1 and unique else 1
    if unique and constructor in (1, 2):
        partition = choose_local_partition(rng, table.shape[axis]) if source else slice(None)
        lines = [column for _, column in (table if axis else table.astype(object).T).items()][partition]
        labels = mmf.encode_labels(table.axes[1 - axis])
        entries = [
            mmf.Entry(mmf.encode_value(line.name), mmf.encode_array(line.to_numpy()), labels)
            for line in lines
        ]
        entries = (mmf.Entry * len(lines))(*entries)
        return mmf.make_frame(
            "from_dict", COMM, entries, c_size_t(len(lines)), axis, source + borrowed, distribution
        )
    if source and distribution == mmf.BY_ROWS:
        table = table.iloc[choose_local_partition(rng, len(table))]
    elif source:
        table = table.iloc[:, choose_local_partition(rng, table.shape[1])]
    given = mmf.encode_table(get_columns(table), table.columns, None if counting else table.index)
    return mmf.make_frame("frame_new", COMM, given, source + borrowed, distribution)


def is_same_value(actual, expected, tolerance=0.0):
    if isinstance(actual, str) or isinstance(expected, str):
        return actual == expected
    return (
        actual == expected or (pd.isna(actual) and pd.isna(expected)) or abs(actual - expected) <= tolerance
    )


def assert_values_equal(actual, expected, tolerance=0.0):
    if isinstance(actual, np.ndarray) and actual.dtype == np.asarray(expected).dtype:
        if np.array_equal(actual, expected, equal_nan=True):
            return
    actual, expected = (items.tolist() if hasattr(items, "tolist") else items for items in (actual, expected))
    assert len(actual) == len(expected) and all(
        is_same_value(*pair, tolerance) for pair in zip(actual, expected)
    ), (actual, list(expected))


def assert_equal(frame, table, tolerance):
    """Checks this rank's own part, and that the ranks together hold all of it."""
    shape = library.mmf_global_shape(frame)
    assert (shape.rows, shape.columns) == table.shape, (shape.rows, shape.columns)
    assert_values_equal(mmf.decode_array(library.mmf_global_columns(frame)), table.columns)
    assert_values_equal(mmf.decode_array(library.mmf_global_index(frame)), table.index)
    local_ranks = (-1, WORLD.rank)
    rows = [row for row in range(shape.rows) if library.mmf_rank_at(frame, 0, c_size_t(row)) in local_ranks]
    assert_values_equal(mmf.decode_array(library.mmf_local_index(frame)), table.index[rows])
    for c, expected in enumerate(get_columns(table)):
        owner, actual = (
            library.mmf_rank_at(frame, 1, c_size_t(c)),
            library.mmf_local_column(frame, c_size_t(c)),
        )
        assert -1 <= owner < WORLD.size
        local_values = expected[rows] if owner in local_ranks else []
        assert_values_equal(mmf.decode_array(actual), local_values, tolerance)
        if expected.dtype != object and len(expected):
            assert actual.type == (mmf.INT64 if expected.dtype == "int64" else mmf.FLOAT64), (c, actual.type)


def is_numeric(table):
    return all(dtype != object for dtype in table.dtypes)


def choose_labels(rng, axis):
    labels = rng.choices(list(axis), k=rng.randint(0, max(5, len(axis)))) if len(axis) else []
    return labels + ([choose_absent_label(rng, axis)] if rng.random() < 0.1 else [])


def choose_absent_label(rng, axis):
    return rng.choice(["a0", "r03x", "zz"] if axis.dtype == object else [-5, 3, 1001])


def has_plain_labels(table):
    return all(axis.inferred_type in ("string", "integer", "empty") for axis in table.axes)


def generate_selector(rng, frame, table, which):
    axis, kind = table.axes[which], rng.randrange(6)
    if kind == 0 or not len(axis):
        return library.mmf_all(), slice(None)
    if kind == 1:
        label = rng.choice(list(axis))
        return library.mmf_label(mmf.encode_value(label)), [label]
    if kind == 2:
        labels = choose_labels(rng, axis)
        return library.mmf_list(mmf.encode_array(labels)), labels
    if kind == 3:
        bounds = [
            rng.choice([None, choose_absent_label(rng, axis), *rng.choices(list(axis), k=3)])
            for _ in range(2)
        ]
        return library.mmf_slice(*map(mmf.encode_value, bounds)), slice(*bounds)
    mask = given = np.array([rng.random() < 0.7 for _ in axis])
    if kind == 5 and which == 0:
        given = mask[library.mmf_first_row(frame) :][: library.mmf_local_index(frame).length]
    maker = library.mmf_mask if kind == 4 else library.mmf_local_mask
    return maker(ctypes.c_void_p(mmf.retain_object(given).ctypes.data), c_size_t(len(given))), mask


# Each operation returns two functions: one for the library, and one for pandas.
def prepare_loc(rng, frame, table):
    require_precondition(has_plain_labels(table))
    (rows, row_key), (columns, column_key) = (generate_selector(rng, frame, table, axis) for axis in (0, 1))
    return lambda: frame.loc(rows, columns), lambda: table.loc[row_key].loc[:, column_key]


def prepare_positions(rng, frame, table):
    start, length = rng.randint(0, 3), rng.randint(0, 20)
    run = library.mmf_positions(c_size_t(start), c_size_t(length))
    return lambda: frame.loc(run, library.mmf_all()), lambda: table.iloc[start : start + length]


def prepare_loc_row_and_cell(rng, frame, table):
    require_precondition(
        table.size and has_plain_labels(table) and table.index.is_unique and table.columns.is_unique
    )
    row, column, cell, rank = (
        rng.choice(list(table.index)),
        rng.choice(list(table.columns)),
        mmf.Value(),
        ctypes.c_int(),
    )
    mmf.check_status(
        library.mmf_loc_cell(frame, mmf.encode_value(row), mmf.encode_value(column), byref(cell))
    )
    assert_values_equal([mmf.decode_value(cell)], [table.loc[row, column]])
    for axis, label in enumerate([row, column]):
        mmf.check_status(library.mmf_rank_of(frame, axis, mmf.encode_value(label), byref(rank)))
        assert rank.value == library.mmf_rank_at(frame, axis, c_size_t(table.axes[axis].get_loc(label)))
    return lambda: frame.loc_row(mmf.encode_value(row)), lambda: table.loc[row].to_frame()


def prepare_drop(rng, frame, table):
    require_precondition(has_plain_labels(table))
    index, columns, ignore = (
        choose_labels(rng, table.index),
        choose_labels(rng, table.columns)[-2:],
        rng.random() < 0.5,
    )
    options = byref(mmf.DropOptions(mmf.encode_array(index), mmf.encode_array(columns), ignore))

    def drop_in_place():
        mmf.check_status(library.mmf_drop_in_place(frame, options))
        return frame

    ours = rng.choice([drop_in_place, lambda: frame.drop(options)])
    return ours, lambda: table.drop(index=index, columns=columns, errors="ignore" if ignore else "raise")


def prepare_distribute(rng, frame, table):
    distribution = rng.randrange(3)
    return lambda: frame.distribute(distribution) if distribution else frame.collect(), lambda: table


def prepare_transpose(rng, frame, table):
    require_precondition(len(table) < 100)
    return frame.transpose, lambda: table.T


def prepare_concat(rng, frame, table):
    require_precondition(table.size and has_plain_labels(table))
    # pandas overlooks the type of a column that is all missing.
    require_precondition(table.select_dtypes(object).notna().any().all())
    axis, renumber = rng.randrange(2), rng.random() < 0.3
    others = [generate_table(rng, rng.random() < 0.7, table) for _ in range(rng.randint(0, 2))]
    across = [each.axes[1 - axis] for each in [table, *others]]
    require_precondition(
        all(labels.is_unique for labels in across) or all(labels.equals(across[0]) for labels in across)
    )
    frames = [frame, *(construct_frame(rng, other) for other in others)]
    return lambda: mmf.concat_frames(frames, axis, renumber), lambda: pd.concat(
        [table, *others], axis=axis, ignore_index=renumber
    )


def prepare_div(rng, frame, table):
    require_precondition(is_numeric(table) and has_plain_labels(table) and table.columns.is_unique)
    other, kind, fill = generate_table(rng, True, table), rng.randrange(5), rng.choice([None, 0.0, 2.0])
    fill_value = None if fill is None else byref(c_double(fill))
    if kind == 0:
        number = rng.choice([0, 2, -0.3])
        return lambda: frame.div_scalar(c_double(number), fill_value), lambda: table.div(
            number, fill_value=fill
        )
    if kind > 2:
        divisor = construct_frame(rng, other)
        return lambda: frame.div(divisor, fill_value), lambda: table.div(other, fill_value=fill)
    series, axis = (other.iloc[:, 0], 0) if kind == 1 else (other.iloc[0], 1)
    source = rng.randrange(2)
    part = series.iloc[choose_local_partition(rng, len(series))] if source else series
    given = mmf.encode_value("s"), mmf.encode_array(part.to_numpy()), mmf.encode_labels(part.index)
    divisor = mmf.make_frame("series_new", COMM, *given, source, rng.randrange(3))
    return lambda: frame.div_series(divisor, axis), lambda: table.div(series, axis=axis)


def prepare_apply(rng, frame, table):
    axis, kind = rng.randrange(2), rng.randrange(5)
    require_precondition(table.size and (len(table) < 100 or axis == 0))
    if kind == 0:
        mode = rng.choice([mmf.PIECEWISE, mmf.EXPAND])
        lowered = table.applymap(lambda item: item.lower() if isinstance(item, str) else item)
        require_precondition(mode == mmf.PIECEWISE or axis == 0 or not is_numeric(table))
        return lambda: frame.apply(axis, mode, library.mmf_lowercase, None), lambda: lowered
    function = [
        None,
        lambda x: [sum(map(pd.isna, x))],
        lambda x: x[::-1],
        lambda x: [x[0]] * (len(x) + 1),
        None,
    ][kind]

    @mmf.Function
    def apply_function(values, label, output, context):
        if not function:
            return (
                ctypes.addressof(CALLBACK_ERROR)
                if is_same_value(mmf.decode_value(label), table.axes[1 - axis][-1])
                else None
            )
        library.mmf_put_all(
            ctypes.c_void_p(output), byref(mmf.encode_array(function(list(mmf.decode_array(values[0])))))
        )

    # pandas turns integers into floats whenever a row of its results has no text.
    require_precondition(axis == 0 or is_numeric(table) or kind != 2)

    def run_pandas():
        if not function:
            raise ValueError
        if kind == 1:
            return table.apply(lambda line: function(list(line))[0], axis).to_frame()
        return table.apply(
            lambda x: pd.Series(function(list(x)), x.index if kind == 2 else None), axis
        ).infer_objects()

    return lambda: frame.apply(
        axis, mmf.REDUCE if kind == 1 else mmf.EXPAND, apply_function, None
    ), run_pandas


def prepare_value_counts(rng, frame, table):
    require_precondition(table.shape[1])
    c = rng.randrange(table.shape[1])
    series, column = table.iloc[:, c], frame.loc(
        library.mmf_all(), library.mmf_positions(c_size_t(c), c_size_t(1))
    )
    if series.dtype == object:  # pandas tells NaN objects apart.
        series = pd.Series(
            [np.nan if pd.isna(item) else item for item in series], dtype=object, name=series.name
        )
    normalize, ascending, unsorted, keep_missing = (rng.random() < 0.3 for _ in range(4))
    bins = rng.choice([0, 0, 1, 4]) if series.dtype != object and series.notna().any() else 0
    weights = [rng.randint(0, 3) for _ in series] if not (bins or normalize) and rng.random() < 0.3 else None
    weighting = construct_frame(rng, pd.DataFrame({"w": weights})) if weights else None
    options = mmf.CountOptions(normalize, ascending, unsorted, keep_missing, bins, weighting)

    def run_pandas():
        counts = series.value_counts(normalize, False, bins=bins or None, dropna=not keep_missing)
        if bins:
            counts = counts.sort_index().set_axis(pd.cut(series, bins, retbins=True)[1][1:])
        if weights:
            sums = collections.Counter()
            for weight, item in zip(weights, series):
                sums[None if pd.isna(item) else item] += weight
            counts[:] = [sums[None if pd.isna(key) else key] for key in counts.index]
        rows = [(pd.isna(key), isinstance(key, str), 0 if pd.isna(key) else key) for key in counts.index]
        signed = (counts * (1 if ascending else -1)).tolist()
        order = sorted(range(len(rows)), key=lambda i: i if unsorted else (signed[i], rows[i]))
        return counts.iloc[order].to_frame(series.name)

    return lambda keep=weighting: column.value_counts(byref(options)), run_pandas


def prepare_corr(rng, frame, table):
    numbers = table.select_dtypes("number").astype(float).replace([np.inf, -np.inf], np.nan)
    require_precondition(numbers.size and numbers.shape[1] < 12)
    method, min_periods = rng.randrange(4), rng.choice([1, 1, 3, 6])
    require_precondition(method < 3 or numbers.abs().max().max() < 100)
    given = method, c_size_t(min_periods)

    def compute_matrix():
        if method == 3:
            return numbers.corr(np.dot, min_periods).mask(np.eye(numbers.shape[1]) > 0, sum_squares())
        plain = numbers.corr(mmf.METHODS[method], min_periods)
        if method:
            return plain
        # pandas itself loses digits far from zero, so each pair is centred on a row that both have.
        centred = numbers.corr(lambda a, b: np.corrcoef(a - a[0], b - b[0])[0, 1], min_periods)
        return centred.mask(np.eye(numbers.shape[1]) > 0, plain.to_numpy())

    def sum_squares():
        return np.diag((numbers**2).sum(min_count=min_periods))

    def find_pairs():
        values, labels = compute_matrix().to_numpy(), numbers.columns
        found = [(labels[i], labels[j], values[i, j]) for i, j in zip(*np.nonzero(values >= 0.123)) if i < j]
        return pd.DataFrame(found, columns=["first", "second", "value"])

    if rng.random() < 0.25:
        return lambda: frame.corr_pairs(*given, c_double(0.123)), find_pairs
    return lambda: frame.corr(*given), compute_matrix


def prepare_csv_round_trip(rng, frame, table):
    require_precondition(table.size and table.columns.inferred_type == "string" and table.columns.is_unique)
    require_precondition(has_plain_labels(table) and not any("\n" in name for name in table.columns))
    mmf.check_status(library.mmf_write_csv(frame, b"chain.csv", None))
    theirs = pd.read_csv("chain.csv", index_col=0, float_precision="round_trip")
    if is_numeric(table):
        assert_equal(frame, theirs, 0)
    options, distribution = byref(mmf.ReadOptions(index=b"Unnamed: 0")), rng.randrange(3)
    return lambda: mmf.make_frame("read_csv", COMM, b"chain.csv", options, distribution), lambda: theirs


OPERATIONS = [
    prepare_loc,
    prepare_loc,
    prepare_positions,
    prepare_loc_row_and_cell,
    prepare_drop,
    prepare_distribute,
    prepare_transpose,
    prepare_concat,
    prepare_concat,
    prepare_div,
    prepare_div,
    prepare_div,
]
OPERATIONS += [
    prepare_apply,
    prepare_apply,
    prepare_value_counts,
    prepare_value_counts,
    prepare_corr,
    prepare_corr,
    prepare_corr,
    prepare_csv_round_trip,
]
if PANDAS >= 2:  # The library orders labels and cuts bins as pandas 1.5 does, and later versions differ.
    OPERATIONS = [
        operation for operation in OPERATIONS if operation not in (prepare_div, prepare_value_counts)
    ]


def check_operation(rng, operation, frame, table):
    ours, theirs = operation(rng, frame, table)
    try:
        expected = theirs()
    except (KeyError, ValueError) as error:
        # pandas pairs repeated labels in most divisions, and gives up in a few.
        require_precondition(not (operation is prepare_div and "duplicate labels" in str(error)))
        try:
            ours()
        except mmf.FrameError:
            return frame, table
        raise
    result = ours()
    try:
        assert_equal(result, expected, 1e-9 if operation is prepare_corr else 0)
    except AssertionError as error:
        raise AssertionError(f"expected\n{expected}") from error
    return result, expected


def run_chain(seed, run_counts):
    rng = random.Random(seed)
    table = generate_table(rng, rng.random() < 0.6)
    frame = construct_frame(rng, table)
    assert_equal(frame, table, 0)
    for _ in range(6):
        operation, distribution = rng.choice(OPERATIONS), library.mmf_distribution_of(frame)
        try:
            result, expected = check_operation(rng, operation, frame, table)
        except UnsupportedOperation:
            continue
        except Exception as error:
            raise AssertionError(
                f"seed {seed}, {operation.__name__}, distribution {distribution}\n{table}"
            ) from error
        run_counts[operation.__name__, distribution] += 1
        # Rounding would decide later ties.
        if operation is not prepare_corr and (
            expected.size or operation in (prepare_drop, prepare_loc, prepare_positions)
        ):
            frame, table = result, expected


def main():
    warnings.simplefilter("ignore")
    first, count = map(int, sys.argv[1:3])
    run_counts = collections.Counter()
    try:
        for seed in range(first, first + count):
            run_chain(seed, run_counts)
            mmf.retained_objects.clear()
        covered = len(run_counts) == 3 * len(set(OPERATIONS)) or count < 100
        assert covered, f"an operation never ran in some distribution: {run_counts}"
    except Exception:
        traceback.print_exc()
        WORLD.Abort(1)


if __name__ == "__main__":
    main()
