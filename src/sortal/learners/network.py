"""A network with one hidden layer of rectified units, as two linear models."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from sortal.base.arrays import Array
from sortal.base.options import whole_number
from sortal.base.sections import Sections, prefixed
from sortal.base.sparse import Rows
from sortal.learners.linear import LinearModel
from sortal.learners.scorer import Scorer, Stored


@dataclass(frozen=True)
class Network(Scorer):
    hidden: LinearModel
    output: LinearModel
    kind: ClassVar[str] = "network"

    def margins(self, matrix: Rows) -> Array:
        return self.output.margins(Rows.of_dense(self.hidden.margins(matrix).clip(0)))

    def slopes(self, row: Rows, lead: Array) -> tuple[Array, float]:
        """Exact, since for one document the network is linear in the units that are active."""
        active = self.hidden.margins(row)[0] > 0
        slopes, bias = self.hidden.slopes(
            row, active * (self.output.term_weights() * lead).sum(axis=1)
        )
        return slopes, bias + float((self.output.bias * lead).sum())

    def pulls(self, terms: Array) -> Array:
        pulls: Array = self.hidden.term_weights(terms) @ self.output.term_weights()
        return pulls

    def take(self, terms: Array) -> Self:
        return replace(self, hidden=self.hidden.take(terms))

    def through(self, projection: LinearModel) -> Self:
        return replace(self, hidden=self.hidden.through(projection))

    def stored(self) -> Stored:
        layers = {name: getattr(self, name).stored() for name in ("hidden", "output")}
        settings = {name: layer.settings for name, layer in layers.items()}
        sections = prefixed("hidden", layers["hidden"].sections) | prefixed(
            "output", layers["output"].sections
        )
        return Stored(settings | {"units": len(self.hidden.bias)}, sections)

    @classmethod
    def restored(
        cls, settings: dict[str, Any], sections: Sections, terms: int, labels: int
    ) -> Self:
        units = whole_number("units", settings["units"], 1)
        return cls(
            LinearModel.restored(settings["hidden"], sections.under("hidden"), terms, units),
            LinearModel.restored(settings["output"], sections.under("output"), units, labels),
        )
