"""Texts with their labels and weights, checked against each other."""

import logging
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sortal.base.arrays import Array
from sortal.base.errors import InputError
from sortal.base.sparse import Rows
from sortal.corpus.documents import Documents, as_documents, to_list
from sortal.corpus.labels import Label, Labels, as_labels

_ROWS_NAMED = 5


class Labelled(NamedTuple):
    documents: Documents
    labels: Labels
    weights: Array
    ids: Callable[[], list[Any]]  # few methods need them, so they are made on request

    def truth_for(self, known: list[Label], multilabel: bool) -> tuple[Rows, list[Label]]:
        """The labels under a model's numbers, and their names. Those new to it come last."""
        matrix, names = self.labels.matrix, self.labels.names
        if not multilabel and (matrix.lengths != 1).any():
            raise InputError(
                "The model gives each document one label, and these documents have several or none."
            )
        # A file's labels are text, even where the model learned them as numbers.
        numbers: dict[Any, int] = {str(name): at for at, name in enumerate(known)}
        numbers |= {name: at for at, name in enumerate(known)}
        if self.labels.form == "matrix" and names == list(range(len(known))):
            names = known  # columns without names are in the order of the model's labels
        unseen = [name for name in names if name not in numbers and str(name) not in numbers]
        numbers |= {name: at for at, name in enumerate(unseen, len(known))}
        targets = np.array([numbers.get(name, numbers.get(str(name))) for name in names], np.int32)
        return matrix.project(targets, len(known) + len(unseen)), [*known, *unseen]


def labelled(
    texts: Any,
    labels: Any,
    weights: Any = None,
    fields: tuple[str, ...] | None = None,
    ids: Any = None,
) -> Labelled:
    """Texts with their labels. Rows that lack either are skipped, and named in a warning."""
    documents, targets = as_documents(texts, fields), as_labels(labels)
    if len(documents) != len(targets):
        raise InputError(f"There are {len(documents):,} texts but {len(targets):,} labels.")
    if ids is not None and len(ids) != len(documents):
        raise InputError(f"There are {len(documents):,} texts but {len(ids):,} ids.")
    row_weights = _row_weights(weights, len(documents))
    blank = documents.blank()
    unlabelled = (targets.matrix.lengths == 0) & (targets.form == "single") & ~blank
    for skipped, lack in ((blank, "text"), (unlabelled, "label")):
        if len(rows := np.flatnonzero(skipped)):
            listed = ", ".join(map(str, rows[:_ROWS_NAMED])) + ", ..." * (len(rows) > _ROWS_NAMED)
            logging.getLogger("sortal").warning(
                "Skipped %s without a %s, at position %s.", _documents(len(rows)), lack, listed
            )
    kept = np.flatnonzero(~blank & ~unlabelled & (row_weights > 0))
    if not len(kept):
        raise InputError("There is no document with both a text and a label.")

    def kept_ids() -> list[Any]:
        names = range(len(blank)) if ids is None else to_list(ids)
        return [name if isinstance(name := names[row], int) else str(name) for row in kept.tolist()]

    if len(kept) == len(documents):
        return Labelled(documents, targets, row_weights, kept_ids)
    return Labelled(documents.take(kept), targets.take(kept), row_weights[kept], kept_ids)


def _documents(count: int) -> str:
    return f"{count:,} document{'s' * (count != 1)}"


def _row_weights(weights: Any, count: int) -> Array:
    if weights is None:
        return np.ones(count)
    try:
        values = np.asarray(weights, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"Row weights must be numbers ({error}).") from None
    if values.shape != (count,):
        raise InputError(f"There are {count:,} texts but {values.size:,} row weights.")
    if len(bad := np.flatnonzero(~((values >= 0) & (values <= 1e12)))):
        raise InputError(
            f"Row weights run from 0 to 1e12, but number {bad[0]} is {values[bad[0]]}."
        )
    return values
