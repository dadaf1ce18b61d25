"""DATA with the options that say how to read it. Each shard can be read by itself, anywhere."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path

import polars as pl

from sortal.base.errors import EmptyInputError, InputError
from sortal.base.files import StrPath
from sortal.corpus.columns import Columns, Wanted, find_columns
from sortal.corpus.formats import read_tables
from sortal.corpus.label_cells import LabelForm
from sortal.corpus.names import UNSEEN, fitted_fields, fold, other_headers
from sortal.corpus.schema import HasSchema, Schema
from sortal.corpus.shards import Shard, find_shards
from sortal.corpus.table import Source, Table, listed

Names = str | Sequence[str] | None


class Reader:
    def __init__(
        self,
        path: StrPath,
        labelled: bool,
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
        like: HasSchema | None = None,
    ) -> None:
        known = Schema() if like is None else like.schema
        spellings = tuple(map(str, known.labels))
        self.form = LabelForm(label_separator, single_label, spellings, known.multilabel)
        self.wanted = Wanted(
            _names(text), _names(label), id, known.fields, spellings, row_weight, group, time,
            known.rule_fields, known.label_column, known.id_column,
        )  # fmt: skip
        self.source = Source(Path(path).expanduser(), labelled, sheet, encoding, self.wanted.names)
        self.data, self.path, self.date_order = path, self.source.path, date_order
        self.shards, self.notes = find_shards(path, labelled)
        self._names: list[str] | None = None  # of the first shard's columns
        self._columns: Columns | None = None

    def expect(self, *names: str) -> None:
        """Names of columns by which to recognise the header."""
        self.source = replace(self.source, expected=names)

    def tables(self, shards: Sequence[Shard] | None = None, whole: bool = False) -> Iterator[Table]:
        """With the first shard's columns, in its order. `whole` allows batches of any size."""
        for shard in self.shards if shards is None else shards:
            with shard.on_disk() as path:
                try:
                    tables = read_tables(replace(self.source, path=path, whole=whole))
                    for number, table in enumerate(tables):
                        yield self._aligned(self._with_headers(table), shard, is_first=not number)
                except EmptyInputError:
                    if not shard.name:
                        raise
        if self._names is None and shards is None:
            raise EmptyInputError(f"{self.path} is empty: it holds no documents.")

    @property
    def found(self) -> Columns:
        if not self._columns:
            self.columns(next(self.tables()))
        assert self._columns
        return self._columns

    def for_workers(self) -> "Reader":
        """A copy that has found its columns, and leaves the notes on that to this one."""
        assert self.found
        self.shards = [shard.from_anywhere() for shard in self.shards]
        other = copy(self)
        other.shards, other.notes = [], []
        return other

    def take_notes(self) -> list[str]:
        notes, self.notes = self.notes, []
        return notes

    def columns(self, table: Table) -> Columns:
        """As found in the first table that is asked about."""
        if not self._columns:
            self._columns = self._find_columns(table)
            self.notes += self._columns.notes
        if lacking := [name for name in table.lacking if name in self._columns.used]:
            raise InputError(f"{table.shard} has no column {lacking[0]!r}, as the first file has.")
        return self._columns

    def _aligned(self, table: Table, shard: Shard, is_first: bool) -> Table:
        if not shard.name:
            self._names = table.frame.columns
            return table
        added = {k: v for k, v in shard.partition.items() if k not in table.frame.columns}
        frame = table.frame.with_columns(pl.lit(v, pl.String).alias(k) for k, v in added.items())
        self._names = self._names or frame.columns
        table = replace(table, frame=frame, typed=None, shard=shard.address)
        if frame.columns == self._names:
            return table
        own = {fold(name): name for name in frame.columns}
        found = {n: n if n in frame.columns else own.get(fold(n)) for n in self._names}
        notes = table.notes
        if (extra := [n for n in frame.columns if n not in found.values()]) and is_first:
            notes += (
                f"Left out {listed(extra)} of {shard.address}: the first file has no such column.",
            )
        blank = pl.repeat(None, frame.height, dtype=pl.String, eager=True)
        frame = pl.DataFrame({new: frame[old] if old else blank for new, old in found.items()})
        lacking = tuple(name for name, old in found.items() if not old)
        return replace(table, frame=frame, notes=notes, lacking=lacking)

    def _with_headers(self, table: Table) -> Table:
        wanted = self.wanted.rule_fields
        if not table.fields or not (names := other_headers(wanted, table.frame.columns)):
            return table
        from sortal.corpus.messages.mail import header_value

        values = (
            pl.Series(name, [header_value(own, name) for own in table.frame["headers"]])
            for name in names
        )
        return replace(table, frame=table.frame.with_columns(values))

    def _find_columns(self, table: Table) -> Columns:
        wanted, path, labelled = self.wanted, self.path, self.source.labelled
        if table.fields and labelled:
            wanted = replace(wanted, labels=wanted.labels or ("label",))
        if not table.fields or wanted.text:
            return find_columns(table.frame, path, wanted, labelled)
        own = replace(wanted, text=table.fields, known_fields=(), rule_fields=())
        columns = find_columns(table.frame, path, own, labelled)
        known = wanted.known_fields or table.fields
        unlearned = tuple(name for name in wanted.rule_fields if fold(name) not in map(fold, known))
        parts = tuple(name for name in table.frame.columns if name not in ("id", "label"))
        fields = fitted_fields(parts, known, unlearned)
        blank = listed(
            field for field, found in fields.items() if not found and field not in UNSEEN
        )
        notes = (f"{path} has no {blank}, so the model judges by the rest.",) if blank else ()
        return replace(columns, fields=fields, notes=notes, unlearned=unlearned)


def _names(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names or ())
