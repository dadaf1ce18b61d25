"""How documents are divided to test a method: in folds, by a share, or by a file of their own."""

from dataclasses import dataclass

import numpy as np

from sortal.base import limits
from sortal.base.arrays import Array
from sortal.base.errors import InputError, OptionError, warn
from sortal.base.options import number, whole_number
from sortal.base.sparse import Rows
from sortal.classifier.training_set import Split
from sortal.measures.folds import assign_folds, hold_out

_USUAL_FOLDS = 10
_FIRST_DEAL = 2  # training deals its own folds as 0 and 1


@dataclass(frozen=True)
class Protocol:
    folds: int | None = None
    holdout: float | None = None
    repeats: int = 1
    has_test: bool = False

    def __post_init__(self) -> None:
        if (self.folds is not None) + (self.holdout is not None) + self.has_test > 1:
            raise OptionError("Give only one of folds, holdout and test.")
        if whole_number("repeats", self.repeats, 1, limits.SPLITS) > 1 and self.has_test:
            raise OptionError("repeats needs folds or holdout, as test data is the same each time.")
        if self.folds is not None:
            whole_number("folds", self.folds, 2, limits.SPLITS)
        if self.holdout is not None:
            number("holdout", self.holdout, 0.01, 0.99)

    def rounds(self, labels: Rows, groups: Array, seed: int) -> list[list[Split]]:
        """Each repeat's splits. `labels` are those of the training data, which comes first."""
        rows = np.arange(len(groups))
        if self.has_test:
            return [[Split(rows[: labels.height], rows[labels.height :])]]
        seeds = [[seed, _FIRST_DEAL + repeat] for repeat in range(self.repeats)]
        if self.holdout:
            masks = [[hold_out(labels, groups, self.holdout, each)] for each in seeds]
        else:
            count = _possible_folds(self.folds or _USUAL_FOLDS, groups)
            deals = (assign_folds(labels, groups, count, each) for each in seeds)
            masks = [[deal == fold for fold in np.unique(deal)] for deal in deals]
        if any(held.all() or not held.any() for own in masks for held in own):
            raise InputError(
                "There are too few different documents, or groups, to hold any out. Add more."
            )
        return [[Split(rows[~held], rows[held]) for held in own] for own in masks]


def _possible_folds(wanted: int, groups: Array) -> int:
    if 1 < (count := len(np.unique(groups))) < wanted:
        warn(f"There are only {count} different documents or groups, and so {count} folds.")
    return min(wanted, count)
