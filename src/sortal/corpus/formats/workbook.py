"""Excel and OpenDocument workbooks: the sheet that holds the data, with every cell as text."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import polars as pl

from sortal.base.errors import InputError
from sortal.corpus.formats.header import SAMPLE_ROWS, find_header
from sortal.corpus.names import BODY, LABEL, TITLE, ends_in, fold
from sortal.corpus.table import MIXED, Source, Table, listed, numbered

# It warns of every empty column, such as one that is yet to be labelled.
logging.getLogger("fastexcel").setLevel(logging.ERROR)

# As fastexcel spells the cells that are not text.
_NUMBER, _DATE, _TRUTH = r"^-?(0|[1-9]\d*)(\.\d+)?$", r"^\d{4}-\d\d-\d\d", "^(true|false)$"


def read_workbook(source: Source) -> Iterator[Table]:
    import fastexcel

    try:
        workbook = fastexcel.read_excel(source.path.read_bytes())
        names = workbook.sheet_names
        sheets = [
            workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in (names if source.sheet is None else [_named(source.sheet, names, source)])
        ]
        shown = [sheet for sheet in sheets if sheet.visible == "visible"] or sheets
        tables = {sheet.name: _table(sheet.to_polars(), source) for sheet in shown if sheet.width}
    except fastexcel.FastExcelError:
        raise InputError(
            f"{source.path} is not a workbook, or is damaged or locked by a password. "
            "Save it again as xlsx or CSV."
        ) from None
    if tables := {name: table for name, table in tables.items() if table.frame.height}:
        name = _choose(tables, source)
        notes = [f"Read the sheet {name!r}."] if len(sheets) > 1 else []
        typed = None if source.labelled else _typed(workbook, name, tables[name])
        yield replace(tables[name], notes=(*notes, *tables[name].notes), typed=typed)


def _typed(workbook: Any, sheet: str, table: Table) -> pl.DataFrame:
    """The table, with its numbers, dates and truth values as such."""

    @cache
    def read_as(kind: str | None) -> pl.DataFrame:
        cells: pl.DataFrame = workbook.load_sheet(
            sheet,
            header_row=None,
            skip_rows=table.places[0] - 1,
            schema_sample_rows=None,
            dtypes=kind,
        ).to_polars()
        return cells

    frame = table.frame
    for typed, text in zip(read_as(None), read_as("string"), strict=True):
        if typed.dtype == pl.String or (typed.dtype.is_numeric() and _has(text, _TRUTH)):
            typed = _cell_by_cell(text, read_as)
        elif typed.dtype.is_float() and (typed % 1 == 0).all() and (typed.abs() < 2**53).all():
            typed = typed.cast(pl.Int64)
        same = (c.name for c in frame if c.dtype == pl.String and c.equals(text))
        if typed.dtype not in (pl.String, pl.Null) and (name := next(same, None)):
            frame = frame.with_columns(typed.alias(name))
    return frame


def _cell_by_cell(text: pl.Series, read_as: Callable[[str], pl.DataFrame]) -> pl.Series:
    """A MIXED column, unless every cell is text.

    fastexcel does not give a cell's kind, but only numbers and truth values can be read as truth
    values, and only numbers and dates as dates. Each reading parses the sheet again.
    """

    def cells(kind: str, is_needed: bool) -> pl.Expr:
        return pl.lit(read_as(kind)[text.name]) if is_needed else pl.lit(None)

    truths = cells("boolean", _has(text, f"{_NUMBER}|{_TRUTH}"))
    is_truth = pl.lit(text).str.contains(_TRUTH)
    has_numbers = pl.select((truths.is_not_null() & ~is_truth).any()).item()
    kinds = pl.select(
        as_text=text,
        as_number=pl.when(truths.is_not_null() & ~is_truth).then(cells("float", has_numbers)),
        as_date=pl.when(truths.is_null()).then(cells("datetime", _has(text, _DATE))),
        as_truth=pl.when(is_truth).then(truths),
    )
    is_mixed = any(column.count() for column in kinds.drop("as_text"))
    return kinds.to_struct().cast(MIXED) if is_mixed else text


def _has(text: pl.Series, pattern: str) -> bool:
    return text.str.contains(pattern).any()


def _named(sheet: str, names: list[str], source: Source) -> str:
    for name in names:
        if fold(name) == fold(sheet):
            return name
    raise InputError(f"{source.path} has no sheet {sheet!r}. Give --sheet one of {listed(names)}.")


def _table(cells: pl.DataFrame, source: Source) -> Table:
    header = find_header(cells.head(SAMPLE_ROWS).fill_null("").rows(), source)
    frame = cells.slice(header.first_data_row)
    frame.columns = header.names(frame.width)
    margins = [c.name for c in frame if not c.count() and c.name not in header.cells]
    places = numbered("row", header.first_data_row + 1, frame.height)
    return Table(frame.drop(margins), places, header.notes, spreadsheet=True)


def _choose(tables: dict[str, Table], source: Source) -> str:
    """The sheet whose header fits best, if no other fits as well."""
    roles = [BODY + TITLE, LABEL] if source.labelled else [BODY + TITLE]

    def fit(name: str) -> tuple[int, int, bool]:
        frame = tables[name].frame
        expected = {fold(column) for column in frame.columns} & set(map(fold, source.expected))
        usual = sum(any(ends_in(column, role) for column in frame.columns) for role in roles)
        return len(expected), usual, frame.width > 1 and not usual

    best, *others = sorted(tables, key=fit, reverse=True)
    # A cover page or a list of labels may have a `Description` too, so a longer table is a rival.
    height = tables[best].frame.height
    longer = [tables[name].frame for name in others if tables[name].frame.height > height]
    if any(fit(name) == fit(best) for name in others) or any(frame.width > 1 for frame in longer):
        raise InputError(f"{source.path} has the sheets {listed(tables)}. Name one with --sheet.")
    return best
