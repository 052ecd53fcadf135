"""Reads a CSV file with pandas by the rules of docs/csv.md, so that the pandas variants get the same table as
the dataframe library. A plain file takes one call of read_csv."""
import csv
import itertools
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from typing import Any, Iterable, Optional

import pandas as pd

SAMPLE_ROWS = 200
BOTH_MARKS = "*"
NUMBERS = {
    mark: re.compile(
        rf"[-+]?(?:(?:[1-9]\d{{0,2}}(?:[{group}'\u00a0\u202f\u2009\u2019]\d{{3}})+|\d+)(?:[{mark}]\d*)?"
        rf"|[{mark}]\d+)(?:[eE][-+]?\d+)?|[-+]?(?i:inf|infinity)",
        re.ASCII,
    )
    for mark, group in ((".", ","), (",", "."))
}
QUANTITY = re.compile(
    r"(?P<sign>-?)(?P<before>[A-Z]{0,3}[^\w\s.,+-]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|)\s*"
    r"(?P<digits>[-+]?[.,]?\d(?:[.,'\u2019\s]?\d)*(?:[eE][-+]?\d+)?)\s*"
    r"(?P<after>(?:[A-Za-z%$/\x80-\U0010ffff][A-Za-z%$/ .^\x80-\U0010ffff]*(?:(?<!/)[23])?)?)"
)


@dataclass
class Dialect:
    separator: str
    header_index: int  # of the header among all records, blank ones included
    column_count: int
    has_trailing_separators: bool
    is_padded: bool
    decimal: str  # a mark, BOTH_MARKS, or "" if a comma-separated file shows none
    is_decimal_given: bool


def parse_number(text: str, mark: str) -> Optional[float]:
    text = text.strip(" \t").replace("\u2212", "-")
    if not NUMBERS[mark].fullmatch(text):
        return None
    return float(re.sub(rf"[^\w+{mark}-]", "", text).replace(",", "."))


def infer_decimal_mark(text: str) -> str:
    """The decimal mark that `text` can only be read with, or ""."""
    with_point, with_comma = (parse_number(text, mark) is not None for mark in ".,")
    if not with_comma:
        return "." if with_point else ""
    return "," if not with_point and "," in text else ""


def is_number(text: str) -> bool:
    return any(parse_number(text, mark) is not None for mark in ".,")


def is_likely_point_grouped(column: Iterable[str]) -> bool:
    """Whether numbers like 1.200 stand beside numbers like 950."""
    cells = "\n".join(cell.strip() for cell in column)
    return all(re.search(rf"(?m)^[-+]?{pattern}$", cells) for pattern in (r"[1-9]\d{0,2}\.\d\d0", r"\d+"))


def count_used_fields(record: list[str]) -> int:
    return max((index + 1 for index, cell in enumerate(record) if cell.strip()), default=0)


def detect_dialect(path: str, encoding: str, separator: str, decimal: str) -> Dialect:
    """`separator` and `decimal` are "" unless the user named them."""
    csv.field_size_limit(256 << 20)
    with open(path, encoding=encoding, newline="") as file:
        lines = list(itertools.islice(file, 2 * SAMPLE_ROWS))
    if any("\0" in line for line in lines):
        raise UnicodeError("it holds NUL bytes")
    if lines and (hint := re.fullmatch(r"\ufeff?sep=(.)\r?\n?", lines[0])):
        separator, lines[0] = separator or hint[1], ""

    def sample_records(candidate: str) -> tuple[int, int, str, list[tuple[int, list[str]]]]:
        reader = enumerate(csv.reader(lines, delimiter=candidate, skipinitialspace=candidate != " "))
        records = [(index, record) for index, record in reader if count_used_fields(record)][:SAMPLE_ROWS]
        widths = Counter(len(record) for _, record in records)
        votes, width = max(((votes, width) for width, votes in widths.items()), default=(0, 0))
        return votes * (width > 1), width, candidate, records

    samples = map(sample_records, separator or "\t;,|")
    votes, width, chosen, records = max(samples, key=lambda sample: sample[0])
    if not votes:
        _, width, chosen, records = sample_records(separator or ",")
    if not records:
        raise ValueError("it is empty")
    used = max(count_used_fields(record) for _, record in records if len(record) == width)
    spanning = (
        (index, record)
        for index, record in records
        if count_used_fields(record) >= used and 2 * (sum(map(bool, record)) + (not record[0])) > used
    )
    header_index, header = next(spanning, records[0])
    if header_index != records[0][0] and all(map(is_number, filter(None, header))):
        raise ValueError("its rows have more fields than its header; name every column")
    body = [record for index, record in records if index > header_index]
    marks = {infer_decimal_mark(cell) for record in body for cell in record} - {""}
    is_ambiguous = marks or chosen != "," or any(map(is_likely_point_grouped, list(zip(*body))[:64]))
    shown = marks.pop() if len(marks) == 1 else BOTH_MARKS if is_ambiguous else ""
    fields = next(itertools.islice(csv.reader(lines, delimiter=chosen), header_index, None))
    is_padded = len(fields) > 1 and all(field[:1] in " " for field in fields[1:])
    column_count = max(min(used, len(header)), count_used_fields(header))
    has_trailing = max(width, len(header)) > column_count
    mark = decimal or shown
    return Dialect(chosen, header_index, column_count, has_trailing, is_padded, mark, bool(decimal))


def check_field_counts(path: str, encoding: str, dialect: Dialect) -> None:
    """pandas would fill a row that was cut off with missing values."""
    with open(path, encoding=encoding, newline="") as file:
        reader = csv.reader(file, delimiter=dialect.separator, skipinitialspace=dialect.is_padded)
        expected = dialect.column_count
        for record in itertools.islice(reader, dialect.header_index + 1, None):
            if len(record) != expected and count_used_fields(record) > (len(record) > expected) * expected:
                raise ValueError(f"line {reader.line_num} has {len(record)} fields, not {expected}")


def read_table(path: str, encoding: str, dialect: Dialect, **options: Any) -> pd.DataFrame:
    if dialect.has_trailing_separators:
        options = {"usecols": range(dialect.column_count), "index_col": False, **options}
    table = pd.read_csv(
        path,
        sep=dialect.separator,
        skiprows=dialect.header_index,
        skipinitialspace=dialect.is_padded,
        decimal="," if dialect.decimal == "," else ".",
        encoding=encoding,
        low_memory=False,
        **options,
    )
    table.columns = table.columns.str.strip()
    # A spreadsheet saves empty rows as bare separators.
    if len(table) and table.iloc[-1].isna().all() and len(table.columns) == dialect.column_count:
        return table.dropna(how="all").reset_index(drop=True)
    return table


def split_quantity(text: str) -> tuple[str, str]:
    """The digits and the unit. The digits are "" if `text` is no number."""
    if is_number(text):
        return text, ""
    match = QUANTITY.fullmatch(text.strip().replace("\u2212", "-"))
    if not match or not is_number(match["digits"]) or len(match["after"].encode()) > 15:
        return "", ""
    before = match["before"]
    if before and not before.isalpha() and unicodedata.category(before[-1]) != "Sc":
        return "", ""
    return match["sign"] + match["digits"], before + "|" + re.sub(r"(?<=...)s$", "", match["after"])


def convert_number(digits: str, decimal: str) -> Optional[float]:
    """None if `digits` is ambiguous under `decimal`, which is as in Dialect."""
    with_point, with_comma = (parse_number(digits, mark) for mark in ".,")
    if decimal in (BOTH_MARKS, "") and not infer_decimal_mark(digits):
        if "," in digits or (decimal and "." in digits):
            return None
    preferred, other = (with_comma, with_point) if decimal == "," else (with_point, with_comma)
    return other if preferred is None else preferred


def split_column(column: "pd.Series[Any]") -> Optional[dict[str, str]]:
    """The digits of each distinct string, or None unless all are numbers in one unit."""
    digits_by_cell, units = {}, set()
    for cell in column:
        if isinstance(cell, str) and cell.strip() and cell not in digits_by_cell:
            digits_by_cell[cell], unit = split_quantity(cell)
            units.add(unit)
            if not digits_by_cell[cell] or len(units) > 1:
                return None
    return digits_by_cell


def convert_columns(table: pd.DataFrame, dialect: Dialect) -> pd.DataFrame:
    """Converts the columns of strings that are booleans, or numbers in one unit."""
    converted: dict[str, Any] = {}
    digits_by_column = {}
    for name in table.select_dtypes(exclude=["number", "bool"]):
        if len(table) and all(str(cell).lower() in ("true", "false") for cell in table[name]):
            converted[name] = table[name].astype(str).str.lower() == "true"
        elif pd.api.types.infer_dtype(table[name]) != "boolean":
            if (digits_by_cell := split_column(table[name])) is not None:
                digits_by_column[name] = digits_by_cell
    marks = {
        name: set(map(infer_decimal_mark, cells.values())) - {""} for name, cells in digits_by_column.items()
    }
    file_marks = set().union(*marks.values()) if dialect.decimal == BOTH_MARKS else set()
    for name, digits_by_cell in digits_by_column.items():
        shown = set() if dialect.is_decimal_given else marks[name] or file_marks
        decimal = BOTH_MARKS if len(shown) > 1 else min(shown, default=dialect.decimal)
        numbers = {cell: convert_number(digits, decimal) for cell, digits in digits_by_cell.items()}
        for cell in (cell for cell, number in numbers.items() if number is None):
            raise ValueError(
                f'column {name}: "{cell}" may have a decimal mark or a thousands separator; name the decimal '
                "mark with --decimal point or --decimal comma"
            )
        converted[name] = table[name].map(numbers).astype(float)
    for name, column in converted.items():
        table[name] = column
    return table
