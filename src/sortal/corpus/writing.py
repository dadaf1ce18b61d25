"""Batches of rows to CSV, TSV, xlsx or Parquet, with users' text kept as text."""

import io
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, Literal, cast, get_args

import polars as pl

from sortal.base.errors import InputError
from sortal.corpus.table import MIXED, common_type

Format = Literal["csv", "tsv", "xlsx", "parquet"]
TABLE_FORMATS: tuple[Format, ...] = get_args(Format)

EXCEL_ROWS = 1_048_576
EXCEL_COLUMNS = 16_384
EXCEL_CELL_CHARACTERS = 32_767
EXCEL_DIGITS = 15

_PAGE_BYTES = 128 << 10  # small enough to be reused, where larger ones are asked of the system
_ROW_GROUP_BYTES, _FEWEST_ROWS, _MOST_ROWS = 16 << 20, 100, 200_000
_FORMULA = r"^\s*[=+\-@]\s*\S"
_NUMBER = r"^\s*[+-][.,]?\d[\d.,]*([eE][+-]?\d+)?%?\s*$"
_MEASURED_ROWS, _WIDEST_COLUMN, _ROWS_AT_ONCE = 100, 60, 1000
_DAY_ZERO = date(1899, 12, 31)  # on which a workbook's times of day are read


def write_table(batches: Iterable[pl.DataFrame], file: BinaryIO, format: Format) -> None:
    """Write batches that have the same columns as one table, holding one batch at a time."""
    _WRITERS[format](batches if format == "xlsx" else map(_unmixed, batches), file)


def _unmixed(frame: pl.DataFrame) -> pl.DataFrame:
    mixed = (column for column in frame if column.dtype == MIXED)
    return frame.with_columns(own.struct.field("as_text").alias(own.name) for own in mixed)


def _write_delimited(batches: Iterable[pl.DataFrame], file: BinaryIO, separator: str) -> None:
    for number, batch in enumerate(batches):
        # Python does the writing, so that a closed pipe or a full disk raises its usual error.
        buffer = io.BytesIO()
        if number == 0:
            header = pl.DataFrame([batch.columns], orient="row")
            _defused(header).write_csv(buffer, separator=separator, include_header=False)
        _defused(_flat(batch)).write_csv(buffer, separator=separator, include_header=False)
        file.write(buffer.getbuffer())


def _defused(frame: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before each cell that a spreadsheet would run as a formula."""
    cell = pl.col(pl.String)
    runs = cell.str.contains(_FORMULA) & ~cell.str.contains(_NUMBER)
    return frame.with_columns(pl.when(runs).then("'" + cell).otherwise(cell).name.keep())


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame(list(map(_flat_column, frame)))


def _flat_column(column: pl.Series) -> pl.Series:
    """As strings, unless it holds numbers or booleans."""
    if column.dtype.is_nested():
        # Polars encodes only structs, so each value is wrapped in one and cut out again.
        wrapped = column.to_frame("v").to_struct(column.name).struct.json_encode()
        return wrapped.str.strip_prefix('{"v":').str.strip_suffix("}").replace("null", None)
    if column.dtype == pl.Binary:
        return column.bin.encode("base64")
    if column.dtype == pl.Duration:
        return column.dt.to_string()
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return column
    return column.cast(pl.String)


def _write_parquet(batches: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    from polars.io.plugins import register_io_source

    rest, faults = iter(batches), list[BaseException]()
    first = next(rest, pl.DataFrame()).with_columns(pl.col(pl.Null).cast(pl.String))

    def source(*_: Any) -> Iterator[pl.DataFrame]:
        try:
            yield first
            yield from (_as_typed(batch, first.schema) for batch in rest)
        except BaseException as error:  # which Polars would wrap in one of its own
            faults.append(error)

    class Sink(io.RawIOBase):
        def write(self, data: Any) -> int:
            try:
                return file.write(data)
            except OSError as error:
                faults.append(error)
                raise

    try:
        register_io_source(source, schema=first.schema).sink_parquet(
            cast(BinaryIO, Sink()),
            compression="lz4",
            statistics=False,
            data_page_size=_PAGE_BYTES,
            row_group_size=_row_group(first),
        )
    except pl.exceptions.ComputeError:
        if not faults:
            raise
    if faults:
        raise faults[0]


def _row_group(sample: pl.DataFrame) -> int:
    rows = _ROW_GROUP_BYTES * sample.height // max(sample.estimated_size(), 1)
    return int(min(max(rows, _FEWEST_ROWS), _MOST_ROWS))


def _as_typed(batch: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    for name, dtype in schema.items():
        if (own := batch.schema[name]) != dtype:
            if batch[name].count() and common_type(dtype, own) != dtype:
                raise InputError(
                    f"Column {name!r} is {dtype} at first and {own} later, and a Parquet file has "
                    "one type for it. Give -o a folder, or another format."
                )
            column = batch[name]
            batch = batch.with_columns(
                (_flat_column(column) if dtype == pl.String else column).cast(dtype)
            )
    return batch


def _write_xlsx(batches: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    import xlsxwriter

    # The workbook is compressed, and Excel's limits keep it small enough to hold.
    buffer = io.BytesIO()
    with TemporaryDirectory(prefix="sortal-") as folder:
        options = {
            "constant_memory": True,
            "tmpdir": folder,
            "use_zip64": True,
            "default_date_format": "yyyy-mm-dd hh:mm",
        }
        try:
            with xlsxwriter.Workbook(buffer, options) as workbook:
                sheet, widths = workbook.add_worksheet(), dict[int, int]()
                sheet.freeze_panes(1, 0)
                sheet.set_row(0, None, workbook.add_format({"bold": True}))
                clock = workbook.add_format({"num_format": "hh:mm:ss"})
                for row, cells in enumerate(_sheet_rows(batches)):
                    for column, cell in enumerate(cells):
                        _write_cell(sheet, row, column, cell, clock)
                        if row < _MEASURED_ROWS and cell is not None:
                            widths[column] = max(widths.get(column, 0), len(str(cell)))
                for column, width in widths.items():
                    sheet.set_column(column, column, min(width + 2, _WIDEST_COLUMN))
        except xlsxwriter.exceptions.FileCreateError as error:
            raise OSError(f"{error}, in {folder}") from error
    file.write(buffer.getbuffer())


def _sheet_rows(batches: Iterable[pl.DataFrame]) -> Iterator[Iterable[object]]:
    rows = 1
    for number, batch in enumerate(batches):
        rows += batch.height
        if rows > EXCEL_ROWS or batch.width > EXCEL_COLUMNS:
            raise _too_big(f"A sheet holds {EXCEL_ROWS:,} rows and {EXCEL_COLUMNS:,} columns")
        if number == 0:
            yield batch.columns
        for piece in batch.iter_slices(_ROWS_AT_ONCE):
            yield from zip(*map(_cells, piece), strict=True)


def _cells(column: pl.Series) -> list[object]:
    if column.dtype == MIXED:
        cells = column.struct.unnest().iter_rows()
        return [next((own for own in others if own is not None), text) for text, *others in cells]
    is_plain_time = isinstance(column.dtype, pl.Datetime) and not column.dtype.time_zone
    return (column if is_plain_time or column.dtype == pl.Date else _flat_column(column)).to_list()


def _write_cell(sheet: Any, row: int, column: int, cell: Any, clock: Any) -> None:
    """`clock` is the format for a time of day."""
    if cell is None or cell == "" or cell != cell:
        return
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif isinstance(cell, date) and cell.year >= 1900:
        sheet.write_datetime(row, column, cell)
    elif isinstance(cell, datetime) and cell.date() == _DAY_ZERO:
        sheet.write_datetime(row, column, cell.time(), clock)
    elif not isinstance(cell, str | date) and abs(cell) < 10**EXCEL_DIGITS:
        sheet.write_number(row, column, cell)
    elif len((text := str(cell)).encode("utf-16-le")) > 2 * EXCEL_CELL_CHARACTERS:
        raise _too_big(
            f"Row {row + 1}, column {column + 1} is longer than the "
            f"{EXCEL_CELL_CHARACTERS:,} characters that a cell holds"
        )
    elif text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup, and copy it unescaped.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)


def _too_big(fault: str) -> InputError:
    return InputError(f"Too big for Excel. {fault}: give -o a .csv or .parquet file.")


_WRITERS: dict[Format, Callable[[Iterable[pl.DataFrame], BinaryIO], None]] = {
    "csv": partial(_write_delimited, separator=","),
    "tsv": partial(_write_delimited, separator="\t"),
    "xlsx": _write_xlsx,
    "parquet": _write_parquet,
}
