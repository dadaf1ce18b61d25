"""What the user asks of decisions, and the decider that delivers it on held-out documents."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np

from sortal.base.arrays import Array
from sortal.base.errors import InputError, OptionError
from sortal.base.options import number, one_of
from sortal.decide.decider import SURE, Decider
from sortal.decide.exclusive import ExclusiveCalibration
from sortal.decide.independent import IndependentCalibration
from sortal.decide.thresholds import OBJECTIVES, RULES, cut_for_precision, pcut, rcut, scut


class HeldOut(NamedTuple):
    """Documents' margins by a model that never saw them."""

    margins: Array
    unsure: Array  # which gave no evidence
    truth: Array  # [document, label]
    weights: Array
    class_weights: Array  # of each document's label

    def take(self, rows: Array) -> "HeldOut":
        return HeldOut(*(array[rows] for array in self))


@dataclass(frozen=True)
class Policy:
    thresholds: str | None = None
    optimize: str | None = None
    precision: float | None = None
    min_confidence: float | None = None
    by_rules: bool = False  # a label is assigned exactly where its margin is above 0

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Policy":
        return cls(
            **{field.name: options[field.name] for field in fields(cls) if field.name in options}
        )

    def __post_init__(self) -> None:
        for name, choices in (("thresholds", RULES), ("optimize", OBJECTIVES)):
            if vars(self)[name] is not None:
                one_of(name, vars(self)[name], choices)
        for name in ("precision", "min_confidence"):
            if vars(self)[name] is not None:
                vars(self)[name] = number(name, vars(self)[name], 0, 1)
        if self.precision is not None and self.min_confidence is not None:
            raise OptionError("Give either precision or min_confidence: each sets the same cut.")
        if self.thresholds == "pcut" and self.optimize:
            raise OptionError("pcut follows the labels' priors, so it has no use for optimize.")

    def needs_held_out(self) -> str | None:
        """The first option that cannot be met without held-out documents."""
        names = ("precision", "thresholds", "optimize")
        return next((name for name in names if vars(self)[name] is not None), None)

    def check(self, multilabel: bool) -> None:
        if not multilabel and (self.thresholds or self.optimize):
            name = "thresholds" if self.thresholds else "optimize"
            raise OptionError(
                f"{name} is for multi-label data, and each document here has one label."
            )

    def plain(self, labels: int, multilabel: bool) -> Decider:
        return replace(Decider.plain(labels, multilabel), cut=self.min_confidence)

    def fit(
        self, held_out: HeldOut, priors: Array, multilabel: bool, insist: bool = True
    ) -> Decider:
        """`priors` are the labels' shares of the training documents.

        A precision out of reach is an error or, unless we `insist`, a cut that nothing passes.
        """
        evident = held_out.unsure == SURE
        margins, unsure, truth, own_weights, class_weights = (
            held_out.take(evident) if evident.any() else held_out
        )
        # Class weights shift which label wins, and the probabilities must shift with it.
        weights = own_weights * class_weights / np.mean(own_weights * class_weights)
        if not multilabel:
            decider = Decider(ExclusiveCalibration.fit(margins, truth, weights))
        elif truth.any():
            calibration = IndependentCalibration.fit(
                margins, truth, weights, priors, not self.by_rules
            )
            decider = self._with_thresholds(calibration, margins, truth, priors)
        else:
            decider = Decider.plain(len(priors), multilabel)
        if self.precision is None:
            return replace(decider, cut=self.min_confidence)
        probabilities, _, assigned, _ = decider.decide(margins, unsure)
        counts = np.broadcast_to(own_weights[:, None], truth.shape)[assigned]
        cut, most = cut_for_precision(
            probabilities[assigned], truth[assigned], counts, self.precision
        )
        if insist and most < self.precision:
            raise InputError(
                f"The held-out documents cannot vouch for a precision of {self.precision:g} at any "
                f"confidence, only for {np.floor(most * 1000) / 1000:g}. Ask for less, or add data."
            )
        return replace(decider, cut=cut)

    def _with_thresholds(
        self, calibration: IndependentCalibration, margins: Array, truth: Array, priors: Array
    ) -> Decider:
        if self.by_rules:
            return Decider(calibration, calibration.probabilities(np.zeros((1, len(priors))))[0])
        probabilities, objective = calibration.probabilities(margins), self.optimize or "both"
        if self.thresholds == "rcut":
            return Decider(calibration, count=rcut(probabilities, truth, objective))
        if self.thresholds == "pcut":
            return Decider(calibration, pcut(probabilities, np.minimum(priors, 1)))
        return Decider(calibration, scut(probabilities, truth, objective))
