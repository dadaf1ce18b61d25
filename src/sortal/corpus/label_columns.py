"""Which columns could hold the labels, when the user has not said."""

import re
from collections.abc import Sequence

import polars as pl

from sortal.corpus.label_cells import is_indicator
from sortal.corpus.names import LABEL, ends_in, fold, is_called

_SAMPLE_ROWS = 200
_MOST_DISTINCT, _DATES = 0.8, 0.9  # shares of a column's values
_DATE_OR_TIME = r"^\s*(\d{1,4}[-/.]\d{1,2}[-/.]\d{2,4}|\d{1,2}:\d\d)"
_ENDINGS = [name for name in LABEL if name not in ("tag", "target")]  # not an asset tag
# Sortal's own output is often corrected and read again. Its guesses are not the truth.
_PREDICTIONS = ("predicted_label", "confidence", "unsure", "model_id", "best_guess")


def label_choices(columns: list[pl.Series], known_labels: Sequence[str]) -> list[list[str]]:
    """The equally good ways to read labels: each is one column, or a 0/1 column per label."""
    known = {fold(label) for label in known_labels}
    columns = [column for column in columns if not fold(column.name).startswith(_PREDICTIONS)]
    usual = [column for column in columns if is_called(column.name, LABEL)]
    if len(usual) == 1 and not known and usual[0].count():
        return [[usual[0].name]]

    possible = [
        c
        for c in columns
        if is_called(c.name, LABEL) or _could_be_labels(c) or _share_known(c, known) > 0.5
    ]
    indicators = [column.name for column in possible if is_indicator(column)]
    if indicators and len(indicators) == len(possible) and not usual:
        return [indicators]
    if len(named := [name for name in indicators if fold(name) in known]) > 1:
        return [named]

    familiar = [column for column in possible if _share_known(column, known)]
    by_strength_of_evidence = (
        [column for column in familiar if is_called(column.name, LABEL)],
        [column for column in usual if known and is_called(column.name, ["label"])],
        familiar,
        [column for column in usual if column.count()],
        usual,
        [column for column in possible if ends_in(column.name, _ENDINGS)],
        # A model must not learn a column of priorities, say, for want of a better one.
        [column for column in possible if not known and column.drop_nulls().n_unique() > 1],
        [column for column in possible if not known],
    )
    return [[column.name] for column in next(filter(None, by_strength_of_evidence), [])]


def _could_be_labels(column: pl.Series) -> bool:
    """Whether a column holds lists of strings, or values that repeat and are not dates."""
    values = column.drop_nulls()
    if values.dtype == pl.List(pl.String):
        return True
    if values.dtype.is_nested() or values.dtype.is_temporal() or values.dtype == pl.Binary:
        return False
    if values.n_unique() > _MOST_DISTINCT * len(values):
        return False
    return values.cast(pl.String).str.contains(_DATE_OR_TIME).sum() < _DATES * len(values)


def _share_known(column: pl.Series, labels: set[str]) -> float:
    """Of its first cells, those that hold any of these labels."""
    cells = list(map(str, column.drop_nulls().head(_SAMPLE_ROWS).to_list())) if labels else []
    known = (
        any(fold(part.strip("[]'\" ")) in labels for part in (cell, *re.split("[|;,]", cell)))
        for cell in cells
    )
    return sum(known) / max(len(cells), 1)
