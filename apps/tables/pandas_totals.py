"""Finds the rows of totals in a pandas table, as apps/dataframe/io/read_totals.c and totals.c do."""
import itertools
import math
import re
from collections import Counter
from dataclasses import dataclass
from typing import Any, Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas_csv import convert_number, split_quantity

Numbers = NDArray[np.float64]
HEAD_CELLS, EDGE_ROWS, MAX_LABEL_FIELDS, MAX_LABEL_BYTES, RELATIVE_TOLERANCE = 4096, 16, 4, 63, 0.005
# harness/csv/totals.c has the same labels.
LABELS = {
    "sum": "total totals grandtotal subtotal sum overall summe gesamt gesamtergebnis somme totale "
    "totaal suma",
    "mean": "average avg mean mittelwert durchschnitt moyenne promedio",
    "other": "median min minimum max maximum std stdev stddev sd standarddeviation variance geomean count",
}
SUMMARIES = {label: summary for summary, labels in LABELS.items() for label in labels.split()}


@dataclass
class Candidate:
    index: int
    kind: str  # a key of LABELS, "blank", "text", or "" if the row starts with a number or holds none
    label: str
    position: str = "interior"  # or "first", or "trailing"
    is_label_in_data: bool = False
    is_total: bool = False


def parse_cell_value(cell: Any, decimal: str) -> float:
    """For checking totals, where an ambiguous mark counts as a thousands separator."""
    if not isinstance(cell, str):
        return math.nan if isinstance(cell, bool) else float(cell)
    digits = split_quantity(cell)[0]
    number = convert_number(digits, decimal) if digits else math.nan
    return float(re.sub(r"[^\d-]", "", digits)) if number is None else number


def classify_label(label: str) -> str:
    if len(label.encode()) > MAX_LABEL_BYTES:
        return "text"
    if any(SUMMARIES.get(word) == "sum" for word in re.findall(r"[a-z\x80-\U0010ffff]+", label)):
        return "sum"
    return "blank" if label == "all" else SUMMARIES.get(re.sub(r"[ _-]", "", label.rstrip(":. ")), "text")


def read_label(index: int, row: Iterable[Any], decimal: str) -> Candidate:
    """The label is the first text before the row's first number, or a later one that names a sum."""
    texts: list[str] = []
    for column, cell in enumerate(row):
        if pd.isna(cell):
            continue
        if math.isnan(parse_cell_value(cell, decimal)):
            texts.append(str(cell).lower())
        elif not texts:
            return Candidate(index, "blank" if column else "", "")
        else:
            sum_labels = (text for text in texts[:MAX_LABEL_FIELDS] if classify_label(text) == "sum")
            label = next(sum_labels, texts[0])
            return Candidate(index, classify_label(label), label)
    return Candidate(index, "", "")


def read_labels(table: pd.DataFrame, start: int, end: int, decimal: str) -> list[Candidate]:
    rows = table.iloc[start:end].to_numpy(object)
    return [read_label(index, row, decimal) for index, row in enumerate(rows, start)]


def find_candidates(table: pd.DataFrame, decimal: str) -> list[Candidate]:
    """Reads the labels of all rows only if those near the start or the end suggest a total."""
    head_rows = max(HEAD_CELLS // len(table.columns), EDGE_ROWS)
    head = read_labels(table, 0, head_rows, decimal)
    tail_start = max(len(table) - EDGE_ROWS, 1)
    tail = [
        read_label(index, row, decimal)
        for index, row in enumerate(table.iloc[tail_start:].to_numpy(object), tail_start)
        if any(not math.isnan(parse_cell_value(cell, decimal)) for cell in row)
    ][::-1]
    trailing = list(itertools.takewhile(lambda row: row.kind in LABELS, tail))
    edge_rows = {row.index: row for row in trailing or tail[:1] if row.kind}
    if head[0].kind not in ("", "text"):
        edge_rows[0] = head[0]
    head_kinds = {row.kind for row in head}
    head_labels = {row.label for row in head if row.index not in edge_rows and row.kind != "blank"}
    is_short = len(table) <= head_rows

    def requires_sum_check(row: Candidate) -> bool:
        if row.kind == "blank":
            is_only_blank = row.index > 0 and "text" in head_kinds and "blank" not in head_kinds
            return is_short or bool(row.label) or is_only_blank
        return row.label not in head_labels and (is_short or row.kind != "text")

    has_sum_label = any(row.kind == "sum" for row in head + tail)
    has_blank_label = is_short and "blank" in head_kinds
    if not (has_sum_label or has_blank_label or any(map(requires_sum_check, edge_rows.values()))):
        return []
    candidates, data_labels = [], set()
    for row in head + read_labels(table, head_rows, len(table), decimal):
        if row.index in edge_rows:
            row.position = "trailing" if row.index else "first"
        if row.index in edge_rows or row.kind == "sum" or (row.kind == "blank" and row.index < head_rows):
            candidates.append(row)
        else:
            data_labels.add((row.kind, row.label))
    for row in candidates:
        row.is_label_in_data = row.index in edge_rows and (row.kind, row.label) in data_labels
    return candidates


def is_rounded_from(printed: float, exact: float, tolerance: float) -> bool:
    decimals = next((n for n in range(9) if abs(round(printed, n) - printed) <= 1e-9 * abs(printed)), 9)
    return abs(printed - exact) <= 0.5 * 10.0**-decimals + tolerance


def compare_with_rows(kind: str, values: Numbers, statistic: str, rows: Numbers) -> tuple[int, int, int]:
    """The number of informative columns, of those that match, and of values in the longest. A column is
    informative unless its data rows would match too: all zeros for a sum, a constant for a mean."""
    informative_count = match_count = row_count = 0
    for value, cells in zip(values, rows.T):
        column = cells[np.isfinite(cells)]
        if not len(column) or not math.isfinite(value):
            continue
        if not (np.ptp(column) if statistic == "mean" else column.any()):
            continue
        exact = column.mean() if statistic == "mean" else column.sum()
        tolerance = RELATIVE_TOLERANCE * abs(exact) if kind == statistic else 0
        tolerance = min(tolerance, np.ptp(column) / 10) if statistic == "mean" else tolerance
        informative_count += 1
        match_count += int(is_rounded_from(value, exact, tolerance))
        row_count = max(row_count, len(column))
    return informative_count, match_count, row_count


def is_summary(candidate: Candidate, values: Numbers, rows: Numbers, is_whole_table: bool) -> bool:
    columns, sums, row_count = compare_with_rows(candidate.kind, values, "sum", rows)
    varying_columns, means, _ = compare_with_rows(candidate.kind, values, "mean", rows)
    if candidate.kind == "sum":
        return sums > 0 and (sums == columns if row_count < 2 else is_whole_table or 2 * sums >= columns)
    if candidate.kind == "blank":
        has_means = is_whole_table and bool(candidate.label) and means == varying_columns >= 2
        return has_means or (2 * sums > columns and row_count >= 2)
    if candidate.kind == "mean":
        return is_whole_table and means > 0 and 2 * means >= varying_columns
    return is_whole_table and candidate.kind == "text" and sums == columns >= 2 and row_count >= 3


def confirm_subtotals(candidates: list[Candidate], numbers: Numbers) -> None:
    """Spreadsheets put a subtotal below its group, or above it."""
    data = numbers.copy()
    data[[row.index for row in candidates if row.position != "interior"]] = math.nan
    start = 0
    for position, row in enumerate(candidates):
        groups = [data[start : row.index]]
        for other in itertools.islice(candidates, position + 1, None) if row.kind == "sum" else ():
            groups.append(numbers[row.index + 1 : other.index])
            if other.kind == "sum":
                break
        else:
            groups += [numbers[row.index + 1 :]] * (row.kind == "sum")
        row.is_total = any(is_summary(row, numbers[row.index], group, False) for group in groups)
        start = row.index + 1 if row.is_total else start


def mark_data_labels(candidates: list[Candidate]) -> None:
    """A label is data if most of the rows that have it are no totals."""
    counts = Counter((row.label, row.is_total) for row in candidates)
    for row in candidates:
        confirmed, unconfirmed = counts[row.label, True], counts[row.label, False]
        row.is_label_in_data |= unconfirmed > max(confirmed, 1)
        if row.kind != "sum" and unconfirmed >= confirmed:
            row.is_label_in_data |= unconfirmed > (row.position != "interior" and not row.is_total)
        row.is_total &= not row.is_label_in_data


def confirm_grand_totals(candidates: list[Candidate], numbers: Numbers) -> None:
    """Trailing rows named as summaries are excluded together, since a median cannot be confirmed."""
    edge_rows = [row for row in candidates if row.position != "interior" and not row.is_label_in_data]
    named_rows = [row for row in edge_rows if row.kind in LABELS]
    for row in edge_rows:
        excluded = [other.index for other in candidates if other.is_total or other is row]
        data = np.delete(numbers, excluded + [other.index for other in named_rows], axis=0)
        row.is_total |= is_summary(row, numbers[row.index], data, True)
    if any(row.is_total and row.position == "trailing" for row in edge_rows):
        for row in named_rows:
            row.is_total |= row.position == "trailing"


def find_totals(table: pd.DataFrame, decimal: str, is_strict: bool) -> list[int]:
    """The indices of the rows of totals. With `is_strict`, a total that is not the sum is an error."""
    candidates = [] if table.empty else find_candidates(table, decimal)
    if not candidates:
        return []
    cells = table.apply(lambda column: column.map(lambda cell: parse_cell_value(cell, decimal)))
    numbers = cells.to_numpy(float)
    confirm_subtotals(candidates, numbers)
    mark_data_labels(candidates)
    confirm_grand_totals(candidates, numbers)
    has_subtotals = any(row.is_total and row.position == "interior" for row in candidates)
    summaries = [row.index for row in candidates if row.is_total or row.kind in LABELS]
    maxima = pd.DataFrame(np.delete(numbers, summaries, axis=0)).max().to_numpy(float)
    for row in candidates:
        if is_strict and row.kind == "sum" and not row.is_total and not row.is_label_in_data:
            values = numbers[row.index]
            if has_subtotals or ((values > maxima).any() and not (values <= maxima).any()):
                raise ValueError(
                    f'the row "{row.label}" is labelled as a total, but is not the sum of the other rows; '
                    "remove it, or change its label if it is data"
                )
    return [row.index for row in candidates if row.is_total]
