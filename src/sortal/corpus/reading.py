"""Files and folders to corpora: whole with their labels, or in batches without."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from sortal.base import limits
from sortal.base.arrays import Array
from sortal.base.errors import InputError, NoLabelsError, OptionError
from sortal.base.files import StrPath
from sortal.corpus.columns import Columns
from sortal.corpus.corpus import Corpus
from sortal.corpus.documents import refuse_long
from sortal.corpus.label_cells import CellForm, as_strings, label_cells, read_labels
from sortal.corpus.reader import Names, Reader
from sortal.corpus.schema import HasSchema
from sortal.corpus.shards import Shard
from sortal.corpus.table import Table, listed, name_places, numbered


def read(
    path: StrPath,
    *,
    text: Names = None,
    label: Names = None,
    id: str | None = None,
    row_weight: str | None = None,
    group: str | None = None,
    time: str | None = None,
    date_order: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    label_separator: str | None = None,
    single_label: bool = False,
    for_label: str | None = None,
    like: HasSchema | None = None,
    keep_unlabelled: bool = False,
) -> Corpus:
    """Read labelled documents from a file, a folder, a glob or a URL.

    `text`, `label`, `id`, `row_weight`, `group` and `time` name columns. The first three are
    otherwise found. Several labels mean one 0/1 column per label, and `for_label` gives every
    document that one label. A file that is `like` a trained classifier, or another corpus, gets its
    fields and its spellings of the labels. Rows without text, and single-label rows without a
    label, are skipped and named in the corpus's `notes`, unless we `keep_unlabelled` ones.
    """
    if for_label is not None and (label or not for_label.strip()):
        raise OptionError("--for-label needs a label's name, and takes the place of --label.")
    reader = Reader(
        path, for_label is None, text=text, label=label, id=id, row_weight=row_weight, group=group,
        time=time, date_order=date_order, sheet=sheet, encoding=encoding,
        label_separator=label_separator, single_label=single_label, like=like,
    )  # fmt: skip
    return read_whole(reader, for_label, keep_unlabelled)


def read_whole(
    reader: Reader, for_label: str | None = None, keep_unlabelled: bool = False
) -> Corpus:
    tables, path = list(reader.tables(whole=True)), reader.path
    columns = reader.columns(table := _joined(tables))
    for own in tables:  # which refuses a shard that lacks one of them
        reader.columns(own)
    corpus, table = _with_text(_without_spacers(table, columns), columns, reader, first_id=0)
    if not len(corpus):
        raise no_text(path)
    if for_label is not None:
        table = replace(table, frame=pl.DataFrame({"label": [for_label] * len(corpus)}))
    labels, notes = read_labels(table, columns.labels or ["label"], reader.form, path)
    corpus = replace(corpus, label_series=labels, notes=corpus.notes + notes)
    if not (labels.list.len().sum() if corpus.multilabel else labels.count()):
        if reader.wanted.labels:
            raise NoLabelsError(f"{path} has no label in any row of {listed(columns.labels)}.")
        raise no_label(path)
    if labels.has_nulls() and not keep_unlabelled:
        corpus.notes.append(f"Skipped {table.name_rows(labels.is_null())}: no label.")
        corpus, table = _filtered(corpus, labels.is_not_null()), _rows(table, labels.is_not_null())
    return _with_extras(corpus, table, columns, reader)


def no_text(path: Path) -> InputError:
    return InputError(f"{path} has no text in any row. Name its column with --text.")


def no_label(path: Path) -> InputError:
    return NoLabelsError(f"{path} has no label in any row. Name its column with --label.")


def read_cells(reader: Reader, shard: Shard) -> Iterator[tuple[Corpus, CellForm, int]]:
    """Labelled documents in batches. What a label cell means depends on all, so it stays as it is.

    Without a column of ids, each shard's documents are numbered from 0. With each batch comes the
    next number, which counts the rows without text too.
    """
    position = 0
    for table in reader.tables([shard]):
        rows = _without_spacers(table, columns := reader.columns(table))
        corpus, kept = _with_text(rows, columns, reader, position)
        position += rows.frame.height
        corpus.label_series, form = label_cells(kept, columns.labels, reader.path)
        yield _with_extras(corpus, kept, columns, reader), form, position


def _with_text(
    table: Table, columns: Columns, reader: Reader, first_id: int
) -> tuple[Corpus, Table]:
    corpus = _corpus(table, columns, reader, first_id)
    keep = corpus.fields.select(pl.any_horizontal(pl.all().str.contains(r"\S"))).to_series()
    if keep.all():
        return corpus, table
    corpus.notes.append(f"Skipped {table.name_rows(~keep)}: no text.")
    return _filtered(corpus, keep), _rows(table, keep)


def _with_extras(corpus: Corpus, table: Table, columns: Columns, reader: Reader) -> Corpus:
    if columns.weight:
        corpus.weights = _weights(table, columns.weight, reader.path)
    if columns.group:
        corpus.groups = as_strings(table.frame[columns.group], " ", reader.path)
    if columns.time:
        corpus.times = _times(table, columns.time, reader.date_order, reader.path)
        if (blank := pl.Series(np.isnan(corpus.times))).any():
            corpus.notes.append(f"Took {table.name_rows(blank)} for early: no time.")
    return corpus


def read_batches(
    path: StrPath,
    *,
    text: Names = None,
    id: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    like: HasSchema | None = None,
) -> Iterator[Corpus]:
    """Read documents to classify, a few megabytes at a time. Blank ones keep their places."""
    yield from batches_of(
        Reader(path, False, text=text, id=id, sheet=sheet, encoding=encoding, like=like)
    )


def batches_of(
    reader: Reader, shards: Sequence[Shard] | None = None, first_id: int = 0
) -> Iterator[Corpus]:
    for table in reader.tables(shards):
        columns = reader.columns(table)
        corpus = _corpus(_without_spacers(table, columns), columns, reader, first_id)
        first_id += len(corpus)
        if len(corpus):
            yield corpus


def read_unlabelled(path: StrPath, **options: Any) -> Corpus:
    """All of `read_batches` at once."""
    batches = list(read_batches(path, **options))
    if not batches:
        raise InputError(f"{path} is empty: it holds no documents.")
    return replace(
        batches[0],
        frame=pl.concat([batch.frame for batch in batches], how="vertical_relaxed"),
        fields=pl.concat(batch.fields for batch in batches),
        id_series=pl.concat(batch.id_series for batch in batches),
        notes=[note for batch in batches for note in batch.notes],
    )


def _joined(tables: list[Table]) -> Table:
    places = [table.places for table in tables]
    if len({table.shard for table in tables}) > 1:
        places = [(own.places.cast(pl.String) + f" of {own.shard}").alias("row") for own in tables]
    try:
        frame = pl.concat([table.frame for table in tables], how="vertical_relaxed")
    except pl.exceptions.PolarsError as error:
        raise InputError(f"The files' columns are of different types: {error}") from None
    notes = tuple(note for table in tables for note in table.notes)
    return replace(tables[0], frame=frame, places=pl.concat(places), notes=notes, shard=None)


def _without_spacers(table: Table, columns: Columns) -> Table:
    """Drop a spreadsheet's empty rows, and the headers that joining files leaves among the data."""
    # Where every column is text, an empty row is the only way to write a blank document.
    if not table.spreadsheet or table.frame.width == sum(map(len, columns.fields.values())):
        return table
    cells = {name: pl.nth(n) for n, name in enumerate(table.frame.columns)}
    empty = ~pl.any_horizontal(cell.str.contains(r"\S").fill_null(False) for cell in cells.values())
    header = pl.all_horizontal(cell.eq_missing(name) for name, cell in cells.items())
    spacer = table.frame.select(empty | header).to_series()
    return _rows(table, ~spacer) if spacer.any() else table


def _rows(table: Table, keep: pl.Series) -> Table:
    typed = None if table.typed is None else table.typed.filter(keep)
    return replace(
        table, frame=table.frame.filter(keep), places=table.places.filter(keep), typed=typed
    )


def _corpus(table: Table, columns: Columns, reader: Reader, first_id: int) -> Corpus:
    frame, path = table.frame, reader.path
    fields = {
        name: _joined_text([_text(frame[column], path) for column in parts], frame.height)
        for name, parts in columns.fields.items()
    }
    if sum(texts.estimated_size() for texts in fields.values()) > limits.DOCUMENT_CHARACTERS:
        sizes = np.asarray(sum(texts.str.len_chars().to_numpy() for texts in fields.values()))
        refuse_long(
            sizes, lambda row: f"{table.shard or path}, {name_places(table.places[row : row + 1])},"
        )
    return Corpus(
        frame if table.typed is None else table.typed,
        pl.DataFrame(fields),
        id_series=frame[columns.id] if columns.id else numbered("id", first_id, frame.height),
        label_columns=columns.labels,
        id_column=columns.id,
        unlearned=columns.unlearned,
        notes=[*table.notes, *reader.take_notes()],
    )


def _joined_text(parts: list[pl.Series], height: int) -> pl.Series:
    if not parts:
        return pl.repeat("", height, eager=True)
    return (
        parts[0] if len(parts) == 1 else pl.select(pl.concat_str(parts, separator="\n")).to_series()
    )


def _text(column: pl.Series, path: Path) -> pl.Series:
    text = as_strings(column, " ", path)
    # This is what a missing value leaves behind once a script has turned it into a string.
    missing = (text == "nan") | (text == "NaN")
    return text.set(missing, "") if missing.any() else text


def _weights(table: Table, column: str, path: Path) -> Array:
    cells = as_strings(table.frame[column], " ", path).str.strip_chars()
    # A comma before three digits might mark thousands, so only other commas are decimal ones.
    weights = cells.str.replace(r"^(\d+),(\d{1,2}|\d{4,})$", "${1}.${2}").cast(
        pl.Float64, strict=False
    )
    if (bad := ~(weights.is_finite() & (weights >= 0)).fill_null(False)).any():
        raise InputError(
            f"Column {column!r} of {path} is not a weight in {table.name_rows(bad)}. "
            "Write a number of 0 or more, such as 1 or 2.5."
        )
    return weights.to_numpy()


def _times(table: Table, column: str, order: str | None, path: Path) -> Array:
    from sortal.corpus.times import as_times

    cells = as_strings(table.frame[column], " ", path)
    try:
        return as_times(cells, order, lambda row: name_places(table.places[row : row + 1]))
    except InputError as error:
        raise InputError(f"Column {column!r} of {path}: {error}") from None


def _filtered(corpus: Corpus, keep: pl.Series) -> Corpus:
    return replace(
        corpus,
        frame=corpus.frame.filter(keep),
        fields=corpus.fields.filter(keep),
        id_series=corpus.id_series.filter(keep),
        label_series=None if corpus.label_series is None else corpus.label_series.filter(keep),
    )
