"""Labels in any Python container, as one sparse matrix for single- and multi-label data alike."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import chain, count
from numbers import Real
from typing import Any, Literal

import numpy as np

from sortal.base import limits
from sortal.base.arrays import Array
from sortal.base.errors import InputError
from sortal.base.sparse import Rows, renumbering
from sortal.corpus.documents import is_missing, to_list
from sortal.corpus.names import fold

Label = str | int | float | bool
# How the caller gives labels, and so gets them back: one each, a list each, or a 0/1 matrix.
Form = Literal["single", "lists", "matrix"]
_SEVERAL = (list, tuple, set, frozenset, np.ndarray)


@dataclass(frozen=True)
class Labels:
    names: list[Label]  # sorted, unless they head the columns of a matrix
    matrix: Rows
    form: Form

    def __len__(self) -> int:
        return self.matrix.height

    def take(self, rows: Array) -> "Labels":
        """Some rows, and only the labels that they have."""
        matrix = self.matrix.take(rows)
        if self.form == "matrix":
            return Labels(self.names, matrix, self.form)
        used = matrix.column_counts() > 0
        names = [name for name, keep in zip(self.names, used, strict=True) if keep]
        return Labels(names, matrix.project(renumbering(used), len(names)), self.form)

    def numbered_as(self, known: list[Label]) -> tuple[Rows, list[Label]]:
        """The matrix under other numbers, and their names. Labels that are not known come last."""
        numbers = numbers_of(self.names, known)
        unseen = [name for name, number in zip(self.names, numbers, strict=True) if number is None]
        spare = count(len(known))
        targets = np.array([next(spare) if n is None else n for n in numbers], np.int32)
        return self.matrix.project(targets, len(known) + len(unseen)), [*known, *unseen]


def numbers_of(labels: Iterable[Label], names: list[Label]) -> list[int | None]:
    """Each label's place among `names`. A file gives as text what a model learned as a number."""
    places: dict[Label, int] = {}
    for place, name in enumerate(names):
        places |= dict.fromkeys(_spellings(name), place)
    places |= {name: place for place, name in enumerate(names)}
    return [
        next((places[form] for form in (label, *_spellings(label)) if form in places), None)
        for label in labels
    ]


def matches_of(labels: Iterable[Label], names: list[Label]) -> list[int | None]:
    """As `numbers_of`, but failing that in any letter case, as people type a label."""
    labels, folded = list(labels), {fold(str(name)): place for place, name in enumerate(names)}
    exact = zip(labels, numbers_of(labels, names), strict=True)
    return [folded.get(fold(str(label))) if place is None else place for label, place in exact]


def _spellings(label: Label) -> list[str]:
    if isinstance(label, str):
        return []
    is_whole = not isinstance(label, bool) and abs(label) < 1e300 and float(label).is_integer()
    return [str(int(label)), str(float(label))] if is_whole else [str(label)]


def number_of(label: Label, names: list[Label]) -> int:
    if (number := matches_of([label], names)[0]) is None:
        raise InputError(f"There is no label {label!r}. The labels are {listing(names)}.")
    return number


def listing(names: list[Label]) -> str:
    return ", ".join(map(repr, names[:10])) + f" and {len(names) - 10:,} more" * (len(names) > 10)


def as_labels(labels: Any) -> Labels:
    """A label or a list of labels for each document, or a 0/1 matrix with a column a label.

    A missing label (None, NaN or blank) leaves its row empty.
    """
    if len(getattr(labels, "shape", ())) == 2:
        return _from_table(labels)
    if isinstance(labels, str | bytes | Set | Mapping) or not isinstance(labels, Iterable):
        raise InputError(f"Labels must be a list or a column, not {type(labels).__name__}.")
    values = to_list(labels)
    if not any(issubclass(kind, _SEVERAL) for kind in set(map(type, values))):
        return _encode(values, np.ones(len(values), np.int64), "single")
    if (marks := _marks(values)) is not None:
        return Labels(list(range(marks.shape[1])), Rows.of_dense(marks), "matrix")
    rows = [_distinct(row if isinstance(row, _SEVERAL) else [row]) for row in values]
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    return _encode(list(chain.from_iterable(rows)), lengths, "lists")


def _from_table(table: Any) -> Labels:
    heads = getattr(table, "column_names", None) or getattr(table, "columns", range(table.shape[1]))
    cells = table.toarray() if hasattr(table, "toarray") else np.asarray(table)
    if cells.shape[1] == 1:
        return as_labels(cells[:, 0])
    if (marks := _marks(cells)) is None:
        return as_labels(cells.tolist())
    if len(set(heads)) < len(heads):
        raise InputError("Two columns of the label matrix have the same name.")
    return Labels(list(map(plain_label, heads)), Rows.of_dense(marks), "matrix")


def _marks(rows: Any) -> Array | None:
    """Rows of 0 and 1, or of -1 and 1, as a mask. As lists of labels they would make no sense."""
    if not isinstance(rows, np.ndarray) or rows.dtype.kind not in "biuf":
        width = len(rows[0]) if len(rows) and isinstance(rows[0], _SEVERAL) else 0
        for row in rows:
            is_row = isinstance(row, list | tuple | np.ndarray) and len(row) == width > 1
            if not is_row or not all(is_missing(c) or isinstance(c, Real | np.bool_) for c in row):
                return None
        rows = np.array([[np.nan if is_missing(c) else c for c in row] for row in rows], float)
    if not rows.size or not (np.isin(rows, (-1, 0, 1)) | (blank := rows != rows)).all():
        return None
    if blank.any():
        raise InputError(f"Row {blank.any(axis=1).argmax()} of the label matrix has a blank cell.")
    marks: Array = rows > 0
    return marks


def _distinct(values: Iterable[Any]) -> dict[Any, None]:
    try:
        return dict.fromkeys(values)
    except TypeError as error:
        raise InputError(f"A label must be text or a number ({error}).") from None


def _encode(values: Sequence[Any], lengths: Array, form: Form) -> Labels:
    distinct = _distinct(values)
    present = [plain_label(value) for value in distinct if not _is_blank(value)]
    if len(present) > limits.LABELS:
        raise InputError(
            f"There are {len(present):,} different labels, and the limit is {limits.LABELS:,}. "
            "Is this the right column?"
        )
    if len({isinstance(name, str) for name in present}) > 1:
        raise InputError("The labels mix text and numbers. Make them all one or the other.")
    names: list[Any] = sorted(present)
    numbers = dict.fromkeys(distinct, -1) | {name: number for number, name in enumerate(names)}
    columns = np.fromiter(map(numbers.__getitem__, values), np.int32, len(values))
    if len(names) < len(distinct):
        rows = np.repeat(np.arange(len(lengths)), lengths)[columns >= 0]
        lengths, columns = np.bincount(rows, minlength=len(lengths)), columns[columns >= 0]
    return Labels(names, Rows.of_ones(lengths, columns, len(names)), form)


def _is_blank(value: Any) -> bool:
    return not value.strip() if isinstance(value, str) else is_missing(value)


def plain_label(value: Any) -> Label:
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, str | int | float):
        raise InputError(f"A label must be text or a number, not {value!r:.60}.")
    return value
