"""Label columns, in any of their forms, to clean labels. The work is done on distinct cells."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import polars as pl

from sortal.base.errors import InputError, OptionError
from sortal.corpus.names import fold
from sortal.corpus.splitting import find_separators, parse_lists, split_like
from sortal.corpus.table import MOST_NAMED, Table, listed

_YES = ("1", "1.0", "true", "yes", "y", "x")
_NO = ("0", "0.0", "false", "no", "n", "")
# Joins the items of real lists, so that every form of label column is a column of strings.
_JOINER = "\x1f"
_WHOLE_NUMBER = re.compile(r"(-?\d+)(\.0)?")

_Parts = dict[str, list[str]]


@dataclass(frozen=True)
class LabelForm:
    """What the user or a trained model says about the labels."""

    separator: str | None = None
    single: bool = False
    known: tuple[str, ...] = ()
    multilabel: bool | None = None

    def __post_init__(self) -> None:
        if self.separator == "":
            raise OptionError("--label-separator is empty. Give the text between two labels.")
        if self.separator and self.single:
            raise OptionError("Give either --label-separator or --single-label, not both.")


class CellForm(NamedTuple):
    column: str
    are_lists: bool
    # A format such as fastText's has lists whether or not a document can have two labels.
    always_lists: bool


def read_labels(
    table: Table, columns: Sequence[str], form: LabelForm, path: Path
) -> tuple[pl.Series, list[str]]:
    """Each row's label (null if blank) or list of labels, and notes on what was changed."""
    cells, cell_form = label_cells(table, columns, path)
    counts = dict(cells.alias("cell").value_counts().iter_rows())
    labels, multilabel, notes = meanings(counts, cell_form, form, path)
    codes = cells.cast(pl.Enum(list(labels))).to_physical()
    lists = pl.Series("label", list(labels.values()), dtype=pl.List(pl.String))
    if multilabel:
        return lists.gather(codes), notes
    if (several := (lists.list.len() > 1).gather(codes)).any():
        raise several_labels(path, table.name_rows(several), form)
    return lists.list.first().gather(codes), notes


def several_labels(path: Path, where: str, form: LabelForm) -> InputError:
    reason = "the model is single-label" if form.multilabel is False else "--single-label is set"
    return InputError(f"{path} has several labels in {where}, but {reason}.")


def meanings(
    counts: Mapping[str, int], cells: CellForm, form: LabelForm, path: Path
) -> tuple[_Parts, bool, list[str]]:
    """From how often each cell occurs: its labels, whether the data is multi-label, and notes."""
    if cells.are_lists:
        parts, notes = {cell: cell.split(_JOINER) for cell in sorted(counts)}, list[str]()
        multilabel = not cells.always_lists or any(len(set(p)) > 1 for p in parts.values())
    else:
        parts, multilabel, notes = _split(
            sorted(counts), form, f"column {cells.column!r} of {path}"
        )
    if form.multilabel is not None:
        multilabel = form.multilabel
    elif form.single:
        multilabel = False
    labels, merged = _respell(parts, counts, form.known)
    return labels, multilabel, notes + merged


def is_indicator(column: pl.Series) -> bool:
    """Whether a column holds nothing but yes and no, such as 1 and 0."""
    return not column.dtype.is_nested() and _answers(column.unique()).is_in(_YES + _NO).all()


def as_strings(column: pl.Series, joiner: str, path: Path) -> pl.Series:
    """A column as strings, with nulls and NaN blank and the items of lists joined."""
    try:
        if column.dtype in (pl.List, pl.Array):
            column = column.cast(pl.List(pl.String)).list.join(joiner)
        elif column.dtype.is_float():
            column = column.fill_nan(None)
        if not column.dtype.is_nested():
            return column.cast(pl.String).fill_null("")
    except pl.exceptions.PolarsError:
        pass
    raise InputError(
        f"Column {column.name!r} of {path} holds {column.dtype.base_type()} values, not text. "
        "Name another with --text or --label."
    )


def _answers(column: pl.Series) -> pl.Series:
    return column.cast(pl.String).fill_null("").str.strip_chars().str.to_lowercase()


def label_cells(table: Table, columns: Sequence[str], path: Path) -> tuple[pl.Series, CellForm]:
    """One string a row."""
    form = CellForm(columns[0], True, bool(table.fields))
    if len(columns) == 1:
        column = table.frame[columns[0]]
        cells = as_strings(column, _JOINER, path)
        if getattr(column.dtype, "inner", column.dtype).is_float():
            # One 2.5 or NaN turns a column's 1 into 1.0, and must not rename that label.
            cells = cells.str.replace_all(rf"\.0({_JOINER}|$)", "${1}")
        return cells, form._replace(are_lists=column.dtype.is_nested())
    marks = []
    for name in columns:
        cells = as_strings(table.frame[name], _JOINER, path)
        distinct = cells.unique()
        answers = _answers(distinct)
        if len(unclear := distinct.filter(~answers.is_in(_YES + _NO))):
            rows = table.name_rows(cells.is_in(unclear.to_list()))
            raise InputError(
                f"Column {name!r} of {path} is not 0 or 1 in {rows}. "
                "Repeat --label only for one 0/1 column per label."
            )
        marked = cells.is_in(distinct.filter(answers.is_in(_YES)).to_list())
        marks.append(pl.when(marked).then(pl.lit(name)))
    return pl.select(pl.concat_str(marks, separator=_JOINER, ignore_nulls=True)).to_series(), form


def _split(cells: list[str], form: LabelForm, where: str) -> tuple[_Parts, bool, list[str]]:
    """The labels in each cell, whether the column is multi-label, and notes."""
    whole = {cell: [cell] for cell in cells}
    if form.single:
        return whole, False, []
    known = {fold(label) for label in form.known}
    unknown = [cell for cell in cells if fold(cell) not in known]
    if lists := parse_lists(unknown):
        return whole | lists, True, []
    if form.separator:
        parts = {cell: cell.split(form.separator) for cell in cells}
    elif form.multilabel is False:
        return whole, False, []
    elif form.multilabel:
        parts = {cell: split_like(cell, known) for cell in cells}
    elif unknown and (separators := find_separators([*unknown, *form.known], where)):
        pattern = re.compile("|".join(map(re.escape, separators)))
        parts = whole | {cell: pattern.split(cell) for cell in unknown}
    else:
        return whole, False, []
    notes = [
        f"Split label cells such as {listed([cell])} into {listed(map(str.strip, parts[cell]))}."
        for cell in [cell for cell in cells if len(parts[cell]) > 1][:1]
    ]
    return parts, True, notes


def _respell(
    parts: _Parts, counts: Mapping[str, int], known: Sequence[str]
) -> tuple[_Parts, list[str]]:
    """Give each label one spelling: the model's, or else the commonest in the file."""
    uses = Counter[str]()
    for cell, labels in parts.items():
        for label in labels:
            uses[label.strip()] += counts[cell]
    del uses[""]
    families = defaultdict(list)
    for label in sorted(uses, key=lambda label: (-uses[label], label)):
        families[fold(label)].append(label)

    exact, preferred = set(known), {fold(label): label for label in known}
    for label in known:
        if whole := _WHOLE_NUMBER.fullmatch(label):
            preferred.setdefault(whole[1] if whole[2] else f"{label}.0", label)
    spelling: dict[str, str] = {}
    merges = []
    for key, family in families.items():
        winner = preferred.get(key, family[0])
        # A model trained from Python may tell `US` from `us`.
        spelling |= {label: label if label in exact else winner for label in family}
        if changed := [label for label in family if spelling[label] != label]:
            merges.append(f"Read the label {listed(changed)} as {listed([winner])}.")
    if len(merges) > 3:
        merges[2:] = [f"Merged the spellings of {len(merges) - 2:,} more."]
    if padded := [c for c, p in parts.items() if p == [c] and "" != c.strip() != c]:
        merges.append(f"Removed the spaces around the label {listed(padded, MOST_NAMED)}.")
    clean = {
        cell: list(dict.fromkeys(spelling[label.strip()] for label in labels if label.strip()))
        for cell, labels in parts.items()
    }
    return clean, merges
