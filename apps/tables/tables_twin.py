"""The dataframe benchmarks in pandas, on one process."""
import contextlib
import csv
import sys
from typing import Any, Iterable, Iterator, Sequence

import twin  # before NumPy

import pandas as pd
import pandas_csv
import pandas_totals
from text_corpus import escape_field

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}
DECIMAL_MARKS = {"point": ".", "comma": ","}


def format_value(value: Any, missing: str) -> str:
    if isinstance(value, str):
        return escape_field(value.encode())
    return missing if pd.isna(value) else f"{value:.6f}" if isinstance(value, float) else str(value)


class Table(twin.Kernel):
    mpi = False

    @contextlib.contextmanager
    def report_bad_input(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError as error:
            raise twin.BadInput(f"{self.input}: {error}; name its encoding with --encoding") from error
        except (OSError, ValueError, LookupError, csv.Error) as error:
            raise twin.BadInput(f"pandas cannot read {self.input}: {error}") from error

    def setup(self) -> None:
        """A pandas user would pass the dialect, so detecting it is not timed."""
        self.encoding = twin.request("param.encoding", "utf-8")
        separator = SEPARATORS.get(twin.request("param.separator"), "")
        decimal = DECIMAL_MARKS.get(twin.request("param.decimal"), "")
        with self.report_bad_input():
            self.dialect = pandas_csv.detect_dialect(self.input, self.encoding, separator, decimal)
            pandas_csv.check_field_counts(self.input, self.encoding, self.dialect)

    def read_table(self, **options: Any) -> pd.DataFrame:
        twin.phase("read")
        with self.report_bad_input():
            return pandas_csv.read_table(self.input, self.encoding, self.dialect, **options)

    def drop_totals(self, table: pd.DataFrame, is_strict: bool) -> pd.DataFrame:
        with self.report_bad_input():
            totals = pandas_totals.find_totals(table, self.dialect.decimal, is_strict)
        if totals:
            print(f"\nmpimeter-warning {self.input} has a row of totals, which is left out", file=sys.stderr)
        return table.drop(index=totals) if totals else table

    def read_as_text(self, **options: Any) -> pd.DataFrame:
        return self.read_table(dtype=str, keep_default_na=False, na_values=[""], **options)

    def write_rows(self, rows: Iterable[Sequence[Any]], missing: str = "") -> None:
        twin.phase("write")
        with twin.answer_file(self.output) as output:
            for row in rows:
                output.write(("\t".join([format_value(value, missing) for value in row]) + "\n").encode())

    def write_frame(self, frame: pd.DataFrame) -> None:
        twin.phase("write")
        self.write_rows([frame.columns, *frame.itertuples(index=False, name=None)])


class FromDict(Table):
    def run(self, repetitions: int) -> None:
        table = self.read_table(float_precision="round_trip")
        orient = twin.request("param.orient", "index") if len(table) else "columns"
        entries = table.to_dict("index" if orient == "index" else "series")
        twin.phase("operation")
        self.write_frame(pd.DataFrame.from_dict(entries, orient))


class Apply(Table):
    def run(self, repetitions: int) -> None:
        table = self.read_as_text()
        twin.phase("operation")
        self.write_frame(table.apply(lambda column: column.str.lower()))


class ValueCounts(Table):
    def setup(self) -> None:
        """Only a table that may have a row of totals needs its other columns in the timed read."""
        super().setup()
        with self.report_bad_input():
            table = pandas_csv.read_table(self.input, self.encoding, self.dialect, dtype=str)
            self.has_totals = bool(pandas_totals.find_totals(table, self.dialect.decimal, is_strict=False))

    def run(self, repetitions: int) -> None:
        name = twin.request("param.column")
        values = self.read_as_text(usecols=lambda column: column.strip() == name or self.has_totals)
        if name not in values:
            raise twin.BadInput(f'{self.input} has no column "{name}"')
        if self.has_totals:
            values = self.drop_totals(values, is_strict=False)
        twin.phase("operation")
        counts = values[name].value_counts(sort=False).sort_index()
        self.write_rows(counts.sort_values(ascending=False, kind="stable").items())


class Corr(Table):
    def run(self, repetitions: int) -> None:
        table = self.read_table()
        # pandas takes 1.200 as 1.2, even where the file does not show that.
        if self.dialect.decimal == pandas_csv.BOTH_MARKS and (floats := list(table.select_dtypes(float))):
            table[floats] = self.read_table(dtype=str)[floats]
        table = self.drop_totals(table, is_strict=True)
        with self.report_bad_input():
            table = pandas_csv.convert_columns(table, self.dialect)
        twin.phase("operation")
        method, min_periods = twin.request("param.method"), int(twin.request("param.min-periods"))
        matrix = table.corr(method, min_periods, numeric_only=True)
        if len(table) and matrix.empty:
            raise twin.BadInput(f"no column is numeric in {self.input}")
        self.write_rows([["", *matrix.columns], *matrix.itertuples(name=None)], "nan")


JOBS = {"from-dict": FromDict, "apply": Apply, "value-counts": ValueCounts, "corr": Corr}
twin.main(JOBS[twin.request("benchmark")])
