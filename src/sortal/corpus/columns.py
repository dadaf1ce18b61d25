"""Which columns of a table hold the text, the labels and the ids."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from sortal.base.caching import cached_property
from sortal.base.errors import InputError, NoLabelsError
from sortal.corpus.label_columns import label_choices
from sortal.corpus.names import (
    BODY,
    ID,
    LABEL,
    NUMBERED,
    TITLE,
    UNSEEN,
    ends_in,
    fitted_fields,
    fold,
    is_called,
)
from sortal.corpus.table import listed

_SAMPLE_ROWS = 200
_PROSE_WORDS = 4


@dataclass(frozen=True)
class Columns:
    fields: dict[str, tuple[str, ...]]
    """The columns that hold each text field, to be joined."""
    labels: tuple[str, ...] = ()
    id: str | None = None
    weight: str | None = None
    group: str | None = None
    time: str | None = None
    notes: tuple[str, ...] = ()
    unlearned: tuple[str, ...] = ()
    """Those of the fields that only rules read."""

    @property
    def used(self) -> set[str | None]:
        texts = (name for names in self.fields.values() for name in names)
        return {*texts, *self.labels, self.id, self.weight, self.group, self.time}


@dataclass(frozen=True)
class Wanted:
    """The columns that the user named, and what a trained model knows."""

    text: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    id: str | None = None
    known_fields: tuple[str, ...] = ()
    known_labels: tuple[str, ...] = ()
    weight: str | None = None
    group: str | None = None
    time: str | None = None
    rule_fields: tuple[str, ...] = ()
    usual_label: str | None = None
    usual_id: str | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return (
            *self.text,
            *self.labels,
            *self.known_fields,
            *self.rule_fields,
            *filter(None, [self.id, self.weight, self.group, self.time]),
        )


def find_columns(frame: pl.DataFrame, path: Path, wanted: Wanted, labelled: bool) -> Columns:
    """Give each role its columns: as the user named them, by their headers, or by content."""
    finder = _Finder(frame, path)
    texts = finder.take_named(wanted.text, "--text")
    labels = finder.take_named(wanted.labels, "--label")
    ids = finder.take_named([wanted.id], "--id") if wanted.id else []
    weight = finder.take_named([wanted.weight], "--row-weight")[0] if wanted.weight else None
    group = finder.take_named([wanted.group], "--group")[0] if wanted.group else None
    time = finder.take_named([wanted.time], "--time")[0] if wanted.time else None
    if wanted.known_fields:  # none of which is a field for rules, so no guess may take those
        finder.take(list(filter(None, map(finder.lookup, wanted.rule_fields))))
    texts = texts or finder.take_fields(wanted.known_fields)
    ids = ids or finder.take(finder.filled(wanted.usual_id) or finder.ids())
    guessed = not texts
    texts = texts or finder.take(finder.texts_by_name() or finder.text_by_content())
    fields = _as_fields(texts, wanted.known_fields)
    lacking = [name for name in wanted.rule_fields if fold(name) not in map(fold, fields)]
    for_rules = {name: finder.take(list(filter(None, [finder.lookup(name)]))) for name in lacking}
    if labelled and not labels:
        labels = finder.take(
            finder.filled(wanted.usual_label) or finder.labels(wanted.known_labels)
        )
    notes = finder.missed([n for n, found in for_rules.items() if not found and n not in UNSEEN])
    if guessed and (unused := finder.prose()):
        notes.append(f"Did not use the text in {listed(unused)}. Repeat --text to name columns.")
    fields |= {name: tuple(found) for name, found in for_rules.items()}
    named = ids[0] if ids else None, weight, group, time
    return Columns(fields, tuple(labels), *named, tuple(notes), tuple(for_rules))


def _as_fields(columns: list[str], known: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    if len(known) == 1:
        return {known[0]: tuple(columns)}
    if not known:
        names = [column.strip() for column in columns]
        names = names if len(set(names)) == len(names) else columns
        return {name: (column,) for name, column in zip(names, columns, strict=True)}
    if len(columns) > len(known):
        raise InputError(f"The model reads only the fields {listed(known)}. Give --text fewer.")
    if len(columns) < len(known):
        return fitted_fields(tuple(columns), known)
    # A column with a field's name is that field, and the others fill the gaps in order.
    by_name = {fold(column): column for column in columns}
    others = (column for column in columns if fold(column) not in map(fold, known))
    return {field: (by_name.get(fold(field)) or next(others),) for field in known}


class _Finder:
    """Hands out a table's columns, each to one role."""

    def __init__(self, frame: pl.DataFrame, path: Path) -> None:
        self.frame = frame
        self.path = path
        self.free = frame.columns

    def take(self, columns: list[str]) -> list[str]:
        self.free = [column for column in self.free if column not in columns]
        return columns

    def take_named(self, names: Sequence[str], option: str) -> list[str]:
        columns = []
        for name in names:
            column = self.lookup(name)
            if column is None:
                raise self._error(f"has no column {name!r}", f"Give {option} one of them.")
            if column not in self.free and option not in ("--id", "--group", "--time"):
                raise self._error(f"cannot use {column!r} twice", f"Give {option} another.")
            columns.append(column)
        return self.take(list(dict.fromkeys(columns)))

    def take_fields(self, fields: Sequence[str]) -> list[str]:
        columns = {field: self.lookup(field) for field in fields}
        columns = {field: found for field, found in columns.items() if found or field not in UNSEEN}
        missing = [field for field, column in columns.items() if column not in self.free]
        if missing and len(fields) > 1:
            raise self._error(
                f"lacks {listed(missing)}, which the model reads",
                f"Give --text for each of {listed(fields)}, or for fewer to leave the rest blank.",
            )
        return [] if missing else self.take([column for column in columns.values() if column])

    def missed(self, rule_fields: list[str]) -> list[str]:
        """A note that these are blank, or an error if another column might be one of them."""
        if not rule_fields:
            return []
        if self.free:
            raise self._error(
                f"has no column {listed(rule_fields)}, which the rules test",
                "Rename the column, or add a blank one.",
            )
        return [f"{self.path} has no {listed(rule_fields)} for the rules to test."]

    def filled(self, name: str | None) -> list[str]:
        """The free column of that name, if there is one and it is not blank."""
        column = self.lookup(name) if name else None
        cells = self.frame[column].drop_nulls() if column in self.free else pl.Series()
        is_filled = cells.str.contains(r"\S").any() if cells.dtype == pl.String else len(cells)
        return [column] if column and is_filled else []

    def ids(self) -> list[str]:
        """`id`, or a name like `ticket_id` if no value repeats, as a customer's id would."""
        filled = {
            c: self.frame[c].drop_nulls()
            for c in self.free
            if ends_in(c, ID) or NUMBERED.fullmatch(fold(c))
        }
        unique = [c for c, ids in filled.items() if 0 < len(ids) == ids.n_unique()]
        return ([column for column in filled if fold(column) in ID] or unique)[:1]

    def texts_by_name(self) -> list[str]:
        strings = [column for column in self.free if column in self._strings]
        bodies = [c for name in BODY for c in strings if is_called(c, [name])]
        bodies = bodies or [c for c in self.prose() if ends_in(c, BODY)]
        # An empty `text` is still the text, unless a column with another usual name is filled.
        bodies.sort(key=lambda column: not self.frame[column].count())
        titles = [c for c in strings if is_called(c, TITLE)]
        titles = titles or [c for c in strings if ends_in(c, TITLE)]
        unnamed = [c for c in self.prose() if c not in bodies + titles]
        richest = max(unnamed, key=self._letters, default=None)
        if richest and titles and not bodies:  # a title goes with a text, and does not replace it
            bodies = [richest]
        elif (
            richest
            and bodies
            and fold(bodies[0]) != "text"
            and self._letters(richest) > self._letters(bodies[0])
        ):
            raise self._error(
                f"could have its text in {bodies[0]!r} or {richest!r}",
                "Name it with --text, or repeat that for both.",
            )
        return [column for column in strings if column in bodies[:1] + titles]

    def _letters(self, column: str) -> int:
        return int(self.frame[column].head(_SAMPLE_ROWS).cast(pl.String).str.len_chars().sum())

    def text_by_content(self) -> list[str]:
        """The column with the most writing in its distinct values."""

        def writing(column: str) -> tuple[int, int]:
            values = self._strings[column].unique()
            letters = values.str.count_matches(r"\p{L}")
            # Codes, addresses and links have letters too, but no spaces.
            return int(letters.filter(values.str.contains(r"[^!-~]")).sum()), int(letters.sum())

        candidates = [c for c in self.free if c in self._strings and not is_called(c, LABEL)]
        if not any(writing(column)[1] for column in candidates):
            raise self._error("has no text column", "Name it with --text.")
        return [max(candidates, key=writing)]

    def prose(self) -> list[str]:
        return [
            column
            for column, values in self._strings.items()
            if column in self.free
            and values.str.count_matches(r"\p{L}+").sum() >= _PROSE_WORDS * len(values) > 0
            and values.str.contains(" ", literal=True).any()
            and not is_called(column, LABEL)
        ]

    def labels(self, known: Sequence[str]) -> list[str]:
        choices = label_choices([self.frame[column] for column in self.free], known)
        if not choices:
            fault = "has no column with any of the known labels" if known else "has no label column"
            raise NoLabelsError(str(self._error(fault, "Name it with --label.")))
        if len(choices) > 1:
            names = listed((choice[0] for choice in choices), word="or")
            raise NoLabelsError(
                f"In {self.path}, the label could be {names}. "
                "Name one with --label, or repeat --label for one 0/1 column per label."
            )
        return choices[0]

    @cached_property
    def _strings(self) -> dict[str, pl.Series]:
        """The first values of each column that holds strings."""
        return {
            column.name: column.drop_nulls().head(_SAMPLE_ROWS).cast(pl.String).str.head(2000)
            for column in self.frame
            if column.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Null)
        }

    def lookup(self, name: str) -> str | None:
        if name in self.frame.columns:
            return name
        matches = [column for column in self.frame.columns if fold(column) == fold(name)]
        if len(matches) > 1:
            raise self._error(f"has several columns like {name!r}", "Spell the name exactly.")
        return matches[0] if matches else None

    def _error(self, fault: str, cure: str) -> InputError:
        return InputError(f"{self.path} {fault}. Its columns: {listed(self.frame.columns)}. {cure}")
