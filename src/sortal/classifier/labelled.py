"""Texts with their labels and weights, checked against each other."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from sortal.base.arrays import Array
from sortal.base.errors import EmptyInputError, InputError, warn
from sortal.base.sparse import Rows
from sortal.base.wording import plural
from sortal.corpus.documents import Documents, as_documents, is_missing, to_list
from sortal.corpus.label_map import LabelMap, mapped
from sortal.corpus.labels import Label, Labels, as_labels, listing
from sortal.corpus.names import fold

_ROWS_NAMED = 5
_ROWS_COMPARED = 100
_JOINS = re.compile(r"[_./-]+|(?<=[a-z])(?=[A-Z])")  # as in lost_card and LostCard
LIGHTEST, _HEAVIEST = 1e-12, 1e12  # a lighter row is left out


class Labelled(NamedTuple):
    documents: Documents
    labels: Labels
    weights: Array
    ids: Callable[[], list[Any]]  # few methods need them, so they are made on request
    groups: Array | None = None  # a number that documents of one thread or author share
    times: Array | None = None

    def take(self, rows: Array) -> "Labelled":
        def ids() -> list[Any]:
            everything = self.ids()
            return [everything[row] for row in rows.tolist()]

        documents, labels = self.documents.take(rows), self.labels.take(rows)
        groups, times = (None if own is None else own[rows] for own in (self.groups, self.times))
        return Labelled(documents, labels, self.weights[rows], ids, groups, times)

    def mapped(self, label_map: LabelMap | None) -> "Labelled":
        """With the labels renamed, and without the documents whose one label is ignored."""
        if not label_map:
            return self
        data = self._replace(labels=mapped(self.labels, label_map))
        left = data.labels.matrix.lengths > 0
        if not left.any() and self.labels.matrix.lengths.any():
            raise InputError("The label map ignores the labels of all the documents.")
        if self.labels.form != "single" or left.all():
            return data
        warn(f"Left out {plural(int(np.sum(~left)), 'document')} whose label is ignored.")
        return data.take(np.flatnonzero(left))

    def truth_for(self, known: list[Label], multilabel: bool) -> tuple[Rows, list[Label]]:
        """`numbered_as`, for documents to be tested, on which new labels can only be missed."""
        truth, names = self.numbered_as(known, multilabel)
        if (unseen := names[len(known) :]) and len(unseen) == len(self.labels.names):
            raise InputError(
                f"The model knows none of the labels {listing(unseen)}. "
                f"Its own are {listing(known)}."
            )
        if unseen:
            warn(f"Labels that the model never learned count as misses: {listing(unseen)}.")
        return truth, names

    def numbered_as(self, known: list[Label], multilabel: bool) -> tuple[Rows, list[Label]]:
        """The labels under a model's numbers, and their names. Those new to it come last."""
        matrix, names = self.labels.matrix, self.labels.names
        if not multilabel and (matrix.lengths != 1).any():
            raise InputError(
                "The model gives each document one label, and these documents have several or none."
            )
        if self.labels.form == "matrix" and names == list(range(len(known))):
            names = known  # columns without names are in the order of the model's labels
        return replace(self.labels, names=names).numbered_as(known)


def labelled(
    texts: Any,
    labels: Any,
    weights: Any = None,
    fields: tuple[str, ...] | None = None,
    ids: Any = None,
    groups: Any = None,
    times: Array | None = None,
) -> Labelled:
    """Texts with their labels. Rows that lack either are skipped, and named in a warning."""
    documents, targets = as_documents(texts, fields), as_labels(labels)
    for name, column in {"labels": targets, "ids": ids, "groups": groups, "times": times}.items():
        if column is not None and len(column) != len(documents):
            raise InputError(f"There are {len(documents):,} texts but {len(column):,} {name}.")
    row_weights = _row_weights(weights, len(documents))
    blank = documents.blank()
    unlabelled = (targets.matrix.lengths == 0) & (targets.form == "single") & ~blank
    for skipped, lack in ((blank, "text"), (unlabelled, "label")):
        if len(rows := np.flatnonzero(skipped)):
            listed = ", ".join(map(str, rows[:_ROWS_NAMED])) + ", ..." * (len(rows) > _ROWS_NAMED)
            warn(f"Skipped {plural(len(rows), 'document')} without a {lack}, at position {listed}.")
    kept = np.flatnonzero(~blank & ~unlabelled & (row_weights >= LIGHTEST))
    if not len(kept):
        if (~blank & ~unlabelled).any():
            raise InputError("Every document has a row weight of 0.")
        raise EmptyInputError("There is no document with both a text and a label.")

    def all_ids() -> list[Any]:
        return list(range(len(documents))) if ids is None else plain_ids(ids)

    groups = None if groups is None else _numbered(groups)
    data = Labelled(documents, targets, row_weights, all_ids, groups, times)
    data = data if len(kept) == len(documents) else data.take(kept)
    if fields is None and len(documents.fields) > 1:
        _refuse_labels_as_text(data)
    return data


def warn_of_joined_labels(labels: Labels) -> None:
    """A file's reader would split "a, b". From Python, a string is always one label."""
    names = [name for name in labels.names if isinstance(name, str)]
    if labels.form == "single" and (joined := [name for name in names if set(name) & set("|;,")]):
        from sortal.corpus.splitting import find_separators

        with suppress(InputError):  # which says that it is in doubt
            if find_separators(names, "the labels"):
                warn(
                    f"{joined[0]!r} is taken for one label. For several, give a list for each text."
                )


def plain_ids(ids: Any) -> list[int | str]:
    return [name if isinstance(name, int) else str(name) for name in to_list(ids)]


def _numbered(groups: Any) -> Array:
    """A document without a group is a group by itself."""
    names = ("" if is_missing(name) else fold(str(name)) for name in to_list(groups))
    firsts: dict[str, int] = {}
    return np.array(
        [firsts.setdefault(name, row) if name else row for row, name in enumerate(names)]
    )


def _refuse_labels_as_text(data: Labelled) -> None:
    """A whole frame passed as the texts would learn its own label column."""
    rows, fields = slice(_ROWS_COMPARED), data.documents.fields
    names = [str(data.labels.names[n]) for n in data.labels.matrix.take(rows).coordinates()[1]]
    parts = data.documents.take(rows).parts()
    for place, field in enumerate(fields):
        if parts[place :: len(fields)] == names:
            raise InputError(f"The field {field!r} is the label itself. Leave it out of the texts.")


def _row_weights(weights: Any, count: int) -> Array:
    if weights is None:
        return np.ones(count)
    try:
        values = np.asarray(weights, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"Row weights must be numbers ({error}).") from None
    if values.shape != (count,):
        raise InputError(f"There are {count:,} texts but {values.size:,} row weights.")
    if len(bad := np.flatnonzero(~((values >= 0) & (values <= _HEAVIEST)))):
        raise InputError(
            f"Row weights run from 0 to 1e12, but number {bad[0]} is {values[bad[0]]}."
        )
    return values


def described(descriptions: Any) -> Labelled:
    """Each label's name as a document, and its description as another."""
    if not isinstance(descriptions, Mapping):
        descriptions = dict.fromkeys(as_labels(descriptions).names)
    if len(descriptions) < 2:
        raise InputError("At least two labels are needed.")
    texts, labels = [], []
    for label, description in descriptions.items():
        name = _JOINS.sub(" ", str(label))
        own = (
            [name]
            if is_missing(description) or not str(description).strip()
            else [name, f"{name}: {description}"]
        )
        texts += own
        labels += [label] * len(own)
    return labelled(texts, labels)
