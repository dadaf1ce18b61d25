"""The registry of formats. A format is a function from a source to batches of its rows."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import polars as pl

from sortal.base.errors import EmptyInputError, InputError, OptionError
from sortal.corpus.forks import check_reader
from sortal.corpus.formats.delimited import looks_delimited, read_delimited
from sortal.corpus.formats.document_files import (
    MAILBOX_ENDINGS,
    PAGE_ENDINGS,
    Kind,
    kind_of,
    read_file,
)
from sortal.corpus.formats.folder import read_folder
from sortal.corpus.formats.json_records import looks_like_json_lines, read_json
from sortal.corpus.formats.lines import LABEL_PREFIX, read_lines
from sortal.corpus.formats.parquet import read_parquet
from sortal.corpus.formats.text_file import FOREIGN, ending, naming_faults, opening_lines
from sortal.corpus.formats.workbook import read_workbook
from sortal.corpus.table import Source, Table

Reader = Callable[[Source], Iterator[Table]]

READERS: dict[str, Reader] = {
    **dict.fromkeys([".csv", ".tsv", ".tab"], read_delimited),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], read_json),
    **dict.fromkeys([".parquet", ".pq"], read_parquet),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], read_workbook),
    **dict.fromkeys([".eml", *MAILBOX_ENDINGS, *PAGE_ENDINGS], read_file),
}


def read_tables(source: Source) -> Iterator[Table]:
    """Yield at least one table, none of them empty."""
    check_reader()
    found = False
    with naming_faults(source.path):
        reader = _reader(source)
        if source.sheet is not None and reader is not read_workbook:
            raise OptionError(f"--sheet is for workbooks, and {source.path} is not one.")
        for table in reader(source):
            # Polars takes such a name for a pattern of names.
            if odd := [n for n in table.frame.columns if n.startswith("^") and n.endswith("$")]:
                raise InputError(f"{source.path} has a column called {odd[0]!r}. Drop its ^ or $.")
            if table.frame.height:
                found = True
                yield table
    if not found:
        raise EmptyInputError(f"{source.path} is empty: it holds no documents.")


def read_listing(source: Source, is_heading: Callable[[str], bool]) -> pl.DataFrame:
    """A short table of labels. Any of its rows reads like a header, so it takes a known heading."""

    def whole(source: Source) -> pl.DataFrame:
        return pl.concat(table.frame for table in read_tables(source))

    frame = None
    with suppress(EmptyInputError):  # if its only row was taken for the header
        frame = whole(source)
    if frame is not None and (frame.width > 2 or any(map(is_heading, frame.columns))):
        return frame
    bare = whole(replace(source, may_have_header=False))
    if frame is None and all(is_heading(str(cell)) for cell in bare.row(-1)):
        raise EmptyInputError(f"{source.path} is empty: it holds only a header.")
    return bare


def _reader(source: Source) -> Reader:
    path = source.path
    if path.is_dir():
        return read_folder
    size = path.stat().st_size
    if not path.is_file():
        raise InputError(f"{path} is a pipe or a device. Save its contents to a file first.")
    if not size:
        raise EmptyInputError(f"{path} is empty: it holds no documents.")
    if ending(path) in READERS:
        return READERS[ending(path)]
    if kind_of(path) != Kind.TEXT:
        return read_file
    if ending(path) in FOREIGN:
        raise InputError(
            f"Cannot read {path}: give CSV, TSV, JSON, Parquet, xlsx, mbox, text or a folder."
        )
    return _reader_by_content(source)


def _reader_by_content(source: Source) -> Reader:
    lines = opening_lines(source)
    if looks_like_json_lines(lines):
        return read_json
    if not any(LABEL_PREFIX in line for line in lines) and looks_delimited(lines, source):
        return read_delimited
    return read_lines
