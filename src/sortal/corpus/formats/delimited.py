"""CSV and its kin. Polars reads regular blocks; the slower `csv` module reads the others."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np
import polars as pl

from sortal.base.errors import InputError
from sortal.corpus.formats.header import SAMPLE_ROWS, Header, find_header
from sortal.corpus.formats.text_file import lines_of, read_blocks
from sortal.corpus.table import Source, Table, numbered

# In order of preference where they fit equally well, since commas are the likeliest in text.
_SEPARATORS = "\t;|,"
# Stands for the separator of a file with one column, whose text may hold any of the others.
_NO_SEPARATOR = "\x1f"
_LEAST_REGULARITY = 0.7
# Beyond this, a quote was left open and is swallowing the file.
_LONGEST_CELL = 1 << 27
# The csv module refuses a carriage return inside a line, so a lone surrogate stands in for it.
_STRAY_RETURN, _STAND_IN = re.compile(r"\r(?!\r*\n)"), "\ud800"


@dataclass(frozen=True)
class _Dialect:
    separator: str
    padded: bool = False
    """Whether a space follows each separator."""

    def rows(self, lines: Iterable[str], **options: Any) -> Iterator[tuple[list[str], int]]:
        """Yield each row's cells, and the number of lines read so far."""
        csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
        lines = (_STRAY_RETURN.sub(_STAND_IN, line) for line in lines)
        reader = csv.reader(
            lines, delimiter=self.separator, skipinitialspace=self.padded, **options
        )
        for cells in reader:
            yield [cell.replace(_STAND_IN, "\r") for cell in cells], reader.line_num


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
    row = layout.header.first_data_row + 1
    above = islice(layout.dialect.rows(lines_of(first)), row - 1)
    lines_above = max((lines for _, lines in above), default=0)
    first = first[sum(map(len, islice(lines_of(first), lines_above))) :]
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
    # Prose has commas by chance, so it takes two signs of a table.
    signs = layout.header.known + (layout.dialect.separator == "\t")
    signs += source.labelled and layout.regularity == 1
    return layout.width > 1 and signs > 1


def _find_layout(text: str, source: Source) -> _Layout:
    """Choose the dialect that gives the most known names, and then the most regular rows."""
    dialects = [_Dialect(separator) for separator in _SEPARATORS if separator in text]
    dialects += [_Dialect(s, padded=True) for s in _SEPARATORS if f'{s} "' in text[:4096]]
    layouts = [_try(dialect, text, source) for dialect in dialects]
    layouts = [layout for layout in layouts if layout.width > 1]
    layouts.append(_try(_Dialect(_NO_SEPARATOR), text, source))
    return max(layouts, key=lambda layout: (layout.header.known, layout.regularity))


def _try(dialect: _Dialect, text: str, source: Source) -> _Layout:
    rows = [cells for cells, _ in islice(dialect.rows(lines_of(text)), SAMPLE_ROWS)]
    header = find_header(rows, source)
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
        # Many programs write TSV with no quoting at all, so a quote there is just a character.
        separator = layout.dialect.separator
        counts = {line.count(separator) for line in lines_of(text) if line.strip()}
        if separator not in ("\t", _NO_SEPARATOR) or counts != {layout.width - 1}:
            raise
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
    rows: list[list[str | None]] = []
    finished = 0
    try:
        for cells, lines_read in layout.dialect.rows(lines, strict=True, quoting=quoting):
            if any(cell.strip() for cell in cells[width:]):
                raise _BadRowError(
                    len(rows),
                    f"has {len(cells)} cells where the table has {width} columns. "
                    f"Put double quotes around text that holds {layout.dialect.separator!r}.",
                )
            rows.append([cell or None for cell in cells[:width]] + [None] * (width - len(cells)))
            finished = lines_read
    except csv.Error as error:
        if is_last or "end of data" not in str(error):
            raise _BadRowError(
                len(rows),
                "has a quote out of place or left open. "
                'Put double quotes around the cell, and write "" for each one inside it.',
            ) from None
    schema = {str(number): pl.String for number in range(width)}
    return pl.DataFrame(rows, schema, orient="row"), "".join(lines[finished:])
