"""CSV and its kin. Polars reads regular blocks; the slower `csv` module reads the others."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np
import polars as pl

from sortal.base.errors import InputError
from sortal.corpus.formats.decoding import lines_of, read_blocks
from sortal.corpus.formats.header import SAMPLE_ROWS, Header, find_header
from sortal.corpus.table import Source, Table, numbered

# In order of preference where they fit equally well, since commas are the likeliest in text.
_SEPARATORS = "\t;|,"
# Stands for the separator of a file with one column, whose text may hold any of the others.
_NO_SEPARATOR = "\x1f"
_LEAST_REGULARITY = 0.7
# Beyond this, a quote was left open and is swallowing the file.
_LONGEST_CELL = 1 << 27


@dataclass(frozen=True)
class _Dialect:
    separator: str
    padded: bool = False
    """Whether a space follows each separator."""

    def reader(self, lines: Iterable[str], **options: Any) -> Any:
        csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=self.padded, **options)


@dataclass(frozen=True)
class _Layout:
    dialect: _Dialect
    header: Header
    width: int
    regularity: float
    """The share of the first rows that have the usual number of cells."""


class _BadRowError(Exception):
    def __init__(self, index: int, fault: str) -> None:
        self.index = index
        self.fault = fault


def read_delimited(source: Source) -> Iterator[Table]:
    blocks = read_blocks(source)
    first = next(blocks, "")
    layout = _find_layout(first, source)
    above = layout.dialect.reader(lines_of(first))
    row = 1 + len(list(islice(above, layout.header.first_data_row)))
    first = first[sum(map(len, islice(lines_of(first), above.line_num))) :]
    notes, unfinished = layout.header.notes, ""
    for block in chain([first], blocks, [None]):
        text = unfinished + (block or "")
        if not text:
            continue
        is_last = block is None or len(unfinished) > _LONGEST_CELL
        try:
            frame, unfinished = _parse(text, layout, is_last)
        except _BadRowError as error:
            raise InputError(f"{source.path}, row {row + error.index}, {error.fault}") from None
        if frame.height:
            frame.columns = layout.header.names(layout.width)
            yield Table(frame, numbered("row", row, frame.height), notes, spreadsheet=True)
            notes, row = (), row + frame.height


def looks_delimited(lines: list[str], source: Source) -> bool:
    """Whether a file such as `data.txt` is a table, and not a document a line."""
    layout = _find_layout("".join(lines), source)
    if layout.width > 1 and layout.header.known > 1:
        return True
    # Labelled lines without __label__ can only be a table, but prose has commas by chance.
    by_tabs = layout.dialect.separator == "\t"
    return (by_tabs and layout.header.known > 0) or (
        source.labelled and layout.regularity == 1 and (by_tabs or bool(layout.header.cells))
    )


def _find_layout(text: str, source: Source) -> _Layout:
    """Choose the dialect that gives the most known names, and then the most regular rows."""
    opening = "".join(islice(lines_of(text), SAMPLE_ROWS))
    dialects = [_Dialect(separator) for separator in _SEPARATORS if separator in opening]
    dialects += [_Dialect(s, padded=True) for s in _SEPARATORS if f'{s} "' in opening]
    layouts = [_try(dialect, text, source) for dialect in dialects]
    layouts = [layout for layout in layouts if layout.width > 1]
    layouts.append(_try(_Dialect(_NO_SEPARATOR), text, source))
    return max(layouts, key=lambda layout: (layout.header.known, layout.regularity))


def _try(dialect: _Dialect, text: str, source: Source) -> _Layout:
    # The csv module refuses a stray carriage return, which Polars reads as text.
    lines = (line.rstrip("\r\n").replace("\r", " ") + "\n" for line in lines_of(text))
    rows = list(islice(dialect.reader(lines), SAMPLE_ROWS))
    header = find_header(rows, source.expected)
    widths = Counter(len(row) for row in rows[max(header.first_data_row - 1, 0) :] if row)
    usual, count = max(widths.items(), key=lambda item: item[::-1], default=(1, 0))
    width = len(header.cells) or usual
    if dialect.separator == _NO_SEPARATOR:
        return _Layout(dialect, header, 1, _LEAST_REGULARITY)
    return _Layout(dialect, header, width, count / widths.total() if usual > 1 else 0)


def _parse(text: str, layout: _Layout, is_last: bool) -> tuple[pl.DataFrame, str]:
    """The finished rows of `text`, and the start of a row that the next block will finish."""
    if not is_last and (parsed := _parse_regular(text, layout)):
        return parsed
    try:
        return _parse_irregular(text, layout, is_last, csv.QUOTE_MINIMAL)
    except _BadRowError:
        if layout.dialect.separator not in ("\t", _NO_SEPARATOR):
            raise
        # Many programs write TSV with no quoting at all, so a quote there is just a character.
        return _parse_irregular(text, layout, is_last, csv.QUOTE_NONE)


def _parse_regular(text: str, layout: _Layout) -> tuple[pl.DataFrame, str] | None:
    separator = layout.dialect.separator
    data = text.encode()
    octets = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(octets == ord('"'))
    # Polars drops or misreads quotes that do not enclose whole cells. Every block ends in a line
    # feed, so index -1 serves as what comes before the first cell.
    neighbours = np.concatenate([octets[quotes[::2] - 1], octets[quotes[1::2] + 1]])
    if not np.isin(neighbours, list(f'{separator}"\r\n'.encode())).all():
        return None
    end = len(data)
    while (before := int(np.searchsorted(quotes, end))) % 2:
        end = data.rfind(b"\n", 0, quotes[before - 1]) + 1
    # A header of our own sets the width, however short the first row is.
    header = separator.join(map(str, range(layout.width))).encode() + b"\n"
    try:
        frame = pl.read_csv(
            header + memoryview(data)[:end], separator=separator, infer_schema=False
        )
    except pl.exceptions.PolarsError:
        return None
    return frame, data[end:].decode()


def _parse_irregular(
    text: str, layout: _Layout, is_last: bool, quoting: int
) -> tuple[pl.DataFrame, str]:
    lines, width = list(lines_of(text)), layout.width
    reader = layout.dialect.reader(lines, strict=True, quoting=quoting)
    rows: list[list[str | None]] = []
    finished = 0
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[width:]):
                raise _BadRowError(
                    len(rows),
                    f"has {len(cells)} cells where the table has {width} columns. "
                    f"Put double quotes around text that holds {layout.dialect.separator!r}.",
                )
            rows.append([cell or None for cell in cells[:width]] + [None] * (width - len(cells)))
            finished = reader.line_num
    except csv.Error as error:
        if is_last or "end of data" not in str(error):
            raise _BadRowError(
                len(rows),
                "has a quote or a line break out of place. "
                'Put double quotes around the cell, and write "" for each one inside it.',
            ) from None
    schema = {str(number): pl.String for number in range(width)}
    return pl.DataFrame(rows, schema, orient="row"), "".join(lines[finished:])
