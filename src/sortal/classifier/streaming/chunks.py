"""Labelled documents as they are first read: frames that a crew holds, and what is in them."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from sortal.base import progress
from sortal.base.arrays import Array
from sortal.base.errors import EmptyInputError, InputError
from sortal.base.threads import even_slices
from sortal.classifier.labelled import LIGHTEST, Labelled, labelled, plain_ids
from sortal.cluster.crew import Crew, Held
from sortal.corpus.documents import Documents
from sortal.corpus.label_cells import CellForm
from sortal.corpus.labels import Form, Label
from sortal.corpus.reader import Reader
from sortal.corpus.reading import read_cells
from sortal.corpus.shards import Shard
from sortal.corpus.times import as_times

_CHUNK_CHARACTERS = 4_000_000
_MOST_NOTES = 20
_ONE_FRAME = "With a Dask frame, labels and the rest must be columns of the same frame."


@dataclass
class Contents:
    """Of one frame, or added up. A cell is the text that stands for a document's labels."""

    fields: tuple[str, ...] = ()
    rows: int = 0
    # Where ids are positions, each origin counts from 0, and ends by saying how many rows it had.
    positions: int = 0
    characters: int = 0
    bytes: int = 0  # as read, with the columns that are not used
    cells: Counter[str] = field(default_factory=Counter)
    weights: Counter[str] = field(default_factory=Counter)  # summed by cell
    notes: list[str] = field(default_factory=list)
    cell_form: CellForm | None = None  # of a file. Otherwise cells are JSON, and there is a:
    form: Form = "single"
    heads: Sequence[Label] = ()  # of a label matrix

    def add(self, other: "Contents") -> None:
        if self.cell_form and other.cell_form and self.cell_form[1:] != other.cell_form[1:]:
            raise InputError("Some files have lists of labels and others text. Make them alike.")
        self.fields, self.heads = self.fields or other.fields, self.heads or other.heads
        self.cell_form = self.cell_form or other.cell_form
        self.form = self.form if other.form == "single" else other.form
        self.rows, self.bytes = self.rows + other.rows, self.bytes + other.bytes
        self.characters += other.characters
        self.positions += other.positions
        self.cells.update(other.cells)
        self.weights.update(other.weights)
        self.notes += other.notes[: max(_MOST_NOTES - len(self.notes), 0)]


Chunk = tuple[pl.DataFrame, Contents]
Origin = tuple[Callable[..., Iterable[Chunk]], Sequence[Held]]  # with its arguments


def _chunk(texts: pl.DataFrame, cells: pl.Series, about: Contents, **others: Any) -> Chunk:
    """The fields are numbered, so that their names are free to be anything."""
    kinds = {"weight": pl.Float64, "group": pl.String, "time": pl.Float64}
    frame = texts.rename({name: str(at) for at, name in enumerate(texts.columns)}).with_columns(
        cells.alias("cell"),
        pl.lit(None if others["id"] is None else pl.Series(others["id"])).alias("id"),
        *(
            pl.lit(None if others[name] is None else pl.Series(others[name])).cast(kind).alias(name)
            for name, kind in kinds.items()
        ),
    )
    frame = frame.with_columns(pl.col("weight").fill_null(1)).filter(pl.col("weight") >= LIGHTEST)
    sums = frame.group_by("cell").agg(pl.len(), pl.col("weight").sum()).sort("cell")
    return frame, replace(
        about,
        fields=tuple(texts.columns),
        rows=frame.height,
        characters=sum(int(text.str.len_chars().cast(pl.Int64).sum()) for text in texts),
        cells=Counter(dict(zip(sums["cell"], sums["len"], strict=True))),
        weights=Counter(dict(zip(sums["cell"], sums["weight"], strict=True))),
    )


def of_shard(reader: Reader, shard: Shard) -> Iterator[Chunk]:
    positions = 0
    for corpus, form, end in read_cells(reader, shard):
        positions = 0 if corpus.id_column else end
        assert corpus.label_series is not None
        size = int(corpus.frame.estimated_size())
        yield _chunk(
            corpus.fields,
            corpus.label_series,
            Contents(bytes=size, notes=corpus.notes, cell_form=form),
            weight=corpus.weights,
            group=corpus.groups,
            time=corpus.times,
            id=corpus.id_series,
        )
    yield pl.DataFrame(), Contents(positions=positions)


def shard_origins(crew: Crew, reader: Reader) -> list[Origin]:
    shared = crew.share(reader if crew.is_local else reader.for_workers())
    return [(of_shard, [shared, shard]) for shard in reader.shards]


def of_labelled(
    data: Labelled, groups: Sequence[Any] | Array | None, ids: Sequence[int | str] | None
) -> Iterator[Chunk]:
    """Cells and ids are JSON, so that numbers stay numbers."""
    labels, sizes = data.labels, data.documents.sizes
    names = np.array([json.dumps(name) for name in labels.names], object)
    heads = labels.names if labels.form == "matrix" else ()
    for rows in even_slices(sizes, sizes.sum() // _CHUNK_CHARACTERS):
        own = labels.matrix.take(rows).packed()
        listed = names[own.columns].tolist()
        cells = [f"[{','.join(listed[a:b])}]" for a, b in pairwise([0, *own.ends.tolist()])]
        yield _chunk(
            _frame(data.documents.take(rows)),
            pl.Series(cells),
            Contents(form=labels.form, heads=heads),
            weight=data.weights[rows],
            group=None if groups is None else groups[rows],
            time=None if data.times is None else data.times[rows],
            id=None if ids is None else list(map(json.dumps, ids[rows])),
        )


def _frame(documents: Documents) -> pl.DataFrame:
    """Polars takes no lone surrogate."""
    texts = (
        [text.encode(errors="replace") for text in documents.column(field)]
        for field in documents.fields
    )
    return pl.DataFrame(dict(zip(documents.fields, texts, strict=True))).cast(pl.String)


def of_partition(date_order: str | None, *columns: Any) -> Iterator[Chunk]:
    texts, labels, weights, groups, times, ids = columns
    if not all(own is None or own.index.equals(texts.index) for own in columns):
        raise InputError(_ONE_FRAME)
    if not len(texts):
        return
    times = None if times is None else as_times(times, date_order)
    end = pl.DataFrame(), Contents(positions=len(texts) if ids is None else 0)
    try:
        data = labelled(texts, labels, weights, times=times)
    except EmptyInputError:
        yield end
        return
    if groups is not None:  # here data's own ids are the positions of the rows not skipped
        groups = groups.iloc[data.ids()].astype("string").fillna("").tolist()
    yield from of_labelled(
        data, groups, data.ids() if ids is None else plain_ids(ids.iloc[data.ids()])
    )
    yield end


def text_origins(
    crew: Crew,
    data: Labelled | None,
    columns: Sequence[Any],
    date_order: str | None = None,
    ids: Any = None,
) -> Iterator[Origin]:
    """Of data in memory, or else of Dask's texts, labels, weights, groups and times.

    `ids` are a list for data in memory, and otherwise one more of Dask's columns.
    """
    if data:
        yield from ((iter, [crew.put([chunk])]) for chunk in of_labelled(data, data.groups, ids))
        return
    columns, count = [*columns, ids], columns[0].npartitions
    if any(getattr(own, "npartitions", 0) != count for own in columns if own is not None):
        raise InputError(_ONE_FRAME)
    partitions = ([None] * count if own is None else own.to_delayed() for own in columns)
    for row in zip(*partitions, strict=True):
        yield (
            of_partition,
            [date_order, *(None if own is None else crew.computed(own) for own in row)],
        )


class Chunks:
    def __init__(
        self, crew: Crew, origins: Iterable[Origin], watch: Callable[[Contents], object] = id
    ) -> None:
        """`watch` sees the total as it grows."""
        self.crew, self.total = crew, Contents()
        self.frames: list[Held] = []
        self.rows: list[int] = []
        self.firsts: list[int] = []  # what to add to each frame's ids, where those are positions
        with progress.step("Reading") as advance:
            for frame, contents in self._read(origins):
                if contents.rows:
                    self.frames.append(frame)
                    self.rows.append(contents.rows)
                    self.firsts.append(self.total.positions)
                self.total.add(contents)
                watch(self.total)
                advance(contents.rows)

    def _read(self, origins: Iterable[Origin]) -> Iterator[tuple[Held, Contents]]:
        crew = self.crew
        if crew.is_local:
            for origin, given in origins:
                yield from ((crew.aside(frame), contents) for frame, contents in origin(*given))
            return
        chunks = [crew.run(_as_one, origin, *given) for origin, given in origins]
        held = [(crew.item(chunk, 0), crew.item(chunk, 1)) for chunk in chunks]
        del chunks
        yield from ((frame, crew.get(contents)) for frame, contents in held)


def _as_one(origin: Callable[..., Iterable[Chunk]], *given: Any) -> Chunk:
    frames, total = [], Contents()
    for frame, contents in origin(*given):
        frames += [frame] if contents.rows else []
        total.add(contents)
    return pl.concat(frames or [pl.DataFrame()], how="vertical_relaxed"), total
