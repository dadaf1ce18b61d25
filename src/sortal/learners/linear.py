"""Weights and a bias: the one form, and the one scorer, of every linear method."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Self

import numpy as np

from sortal.base import limits
from sortal.base.arrays import Array
from sortal.base.caching import cached_property
from sortal.base.errors import InputError
from sortal.base.kernels import kernel, prefetch, uint64
from sortal.base.options import flag
from sortal.base.sections import Sections, halved, prefixed, require
from sortal.base.sparse import Rows
from sortal.learners.lanes import LANES, load, store, zeros
from sortal.learners.scorer import Scorer, Stored

_BATCH = 4096
_LOOKED_UP, _AHEAD = 4096, 32  # entries


def weight_table(rows: int, columns: int, dtype: type[np.generic]) -> Array:
    """Zeros for `LinearModel.weights`, with the spare rows that reading whole lanes needs."""
    if rows * columns > limits.WEIGHTS:
        raise InputError(
            f"{rows:,} terms times {columns:,} labels or units pass the limit of "
            f"{limits.WEIGHTS:,} weights. Raise --min-df, or set --features-kept."
        )
    return np.zeros((rows + spare_rows(columns), columns), dtype)


def spare_rows(columns: int) -> int:
    return -(-LANES // columns)


@dataclass(frozen=True)
class LinearModel(Scorer):
    """A margin is the bias, plus each term's value times its weight.

    Term t's weights are `scales[t] * weights[rows[t]]`, so that terms can share a row and rows can
    be whole numbers. Without `rows` each term has its own, and without `scales` they are all 1.
    """

    weights: Array  # [row, label], from `weight_table`
    bias: Array
    mirrored: bool = False  # two labels in one column, which holds the second's lead on the first
    rows: Array | None = None
    scales: Array | None = None
    # Sums that only later learning needs. Those named "term_..." have a row a term.
    statistics: dict[str, Array] = field(default_factory=dict)
    cosine: bool = False  # a document is scaled to length 1 first
    kind: ClassVar[str] = "linear"

    @classmethod
    def of(cls, weights: Array) -> Self:
        """Plain weights by [term, column], and no bias."""
        table = weight_table(len(weights), weights.shape[1], weights.dtype.type)
        table[: len(weights)] = weights
        return cls(table, np.zeros(weights.shape[1]))

    @property
    def terms(self) -> int:
        own_rows = len(self.weights) - spare_rows(len(self.bias))
        return own_rows if self.rows is None else len(self.rows)

    def margins(self, matrix: Rows) -> Array:
        return _multiply(*(matrix.normalised() if self.cosine else matrix)[:4], *self._arguments)

    def project(self, matrix: Rows) -> Rows:
        """The margins, as the features of another model."""
        return Rows.of_dense(self.margins(matrix))

    def slopes(self, row: Rows, lead: Array) -> tuple[Array, float]:
        lead = (lead[1:] - lead[:1]) / 2 if self.mirrored else lead
        led = lead.nonzero()[0]
        slopes = (self.term_weights(row.packed().columns, led) * lead[led]).sum(axis=1)
        size = max(float(row.row_sums(power=2)[0]) ** 0.5, 1e-30) if self.cosine else 1
        return slopes / size, float((self.bias * lead).sum())

    def pulls(self, terms: Array) -> Array:
        weights = self.term_weights(terms)
        return weights * [-0.5, 0.5] if self.mirrored else weights

    def through(self, projection: "LinearModel") -> Self:
        """Both maps are linear, so their product is one model of the terms."""
        product = self.of(
            (projection.weights[: -spare_rows(self.terms)] @ self.term_weights()).astype(np.float32)
        )
        return replace(
            self, weights=product.weights, rows=projection.rows, scales=None, statistics={}
        )

    @cached_property
    def _arguments(self) -> tuple[Any, ...]:
        return (
            self.weights.ravel() if len(self.bias) == 1 else self.weights,
            np.empty(0, np.int32) if self.rows is None else self.rows,
            np.empty(0, np.float32) if self.scales is None else self.scales,
            self.bias,
            self.mirrored,
        )

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def term_weights(self, terms: Any = slice(None), columns: Array | None = None) -> Array:
        """[term, column], as plain numbers. Only an array of terms can have chosen `columns`."""
        table, rows = self.weights, terms if self.rows is None else self.rows[terms]
        table = table[: self.terms] if self.rows is None else table
        weights: Array = table[rows] if columns is None else table[rows[:, None], columns]
        return weights if self.scales is None else weights * self.scales[terms, None]

    def quantised(self) -> "LinearModel":
        """Weights in a byte each, with a 16-bit scale a term. A lone column gets 16 bits."""
        weights = self.term_weights()
        if len(self.bias) == 1:
            table = self.of(_half_precision(weights)).weights
            return replace(self, weights=table, rows=None, scales=None, statistics={})
        table = weight_table(len(weights), len(self.bias), np.int8)
        scales = _half_precision(np.maximum(weights.max(axis=1), -weights.min(axis=1)) / 126)
        scales[scales == 0] = 1
        for start in range(0, len(weights), _BATCH):
            batch = slice(start, min(start + _BATCH, len(weights)))
            table[batch] = np.rint(weights[batch] / scales[batch, None]).clip(-127, 127)
        return replace(self, weights=table, rows=None, scales=scales, statistics={})

    def take(self, terms: Array) -> Self:
        """Rows are put in the order of their first use."""
        statistics = {
            name: array[terms] if name.startswith("term_") else array
            for name, array in self.statistics.items()
        }
        used, rows = terms, None
        if self.rows is not None:
            rows = self.rows[terms]
            first_use = np.full(len(self.weights), len(terms))
            first_use[rows[::-1]] = np.arange(len(terms))[::-1]
            used = rows[np.sort(first_use[first_use < len(terms)])]
            first_use[used] = np.arange(len(used))
            rows = first_use[rows].astype(np.int32)
        weights = weight_table(len(used), len(self.bias), self.weights.dtype.type)
        self.weights.take(used, axis=0, out=weights[: len(used)], mode="clip")
        scales = None if self.scales is None else self.scales[terms]
        return replace(self, weights=weights, rows=rows, scales=scales, statistics=statistics)

    def times(self, factor: float) -> Self:
        """Of a model whose weights are floats."""
        return replace(self, weights=self.weights * np.float32(factor), bias=self.bias * factor)

    def unmirrored(self, share: float = 0.5) -> "LinearModel":
        """With a column for each of two labels, which gets that share of the lead."""
        if not self.mirrored:
            return self
        sides = np.array([-share, share], np.float32)
        return replace(self.of(self.term_weights() * sides), bias=self.bias * sides)

    def rearranged(self, terms: Array, labels: Array) -> "LinearModel":
        """Each term and label has the weights of that old number, or none for DROPPED."""
        same_labels = np.array_equal(labels, np.arange(len(self.bias) + self.mirrored))
        if self.mirrored and not same_labels:  # against the rest, each label has the whole lead
            return self.unmirrored(1).rearranged(terms, labels)
        plain = self if self.rows is None else self.of(self.term_weights())
        old, bias = plain.weights, self.bias
        if not same_labels:
            old, bias = np.pad(old, ((0, 0), (0, 1)))[:, labels], np.append(bias, 0)[labels]
        weights = weight_table(len(terms), len(bias), old.dtype.type)
        old.take(terms, axis=0, out=weights[: len(terms)], mode="wrap")  # the last row is spare
        scales = None if plain.scales is None else np.append(plain.scales, np.float32(1))[terms]
        return LinearModel(weights, bias, self.mirrored, scales=scales)

    def plus(self, terms: Array, change: "LinearModel") -> "LinearModel":
        """With a change to these terms' weights, in a model that has a row for each term."""
        amounts = change.term_weights()
        terms, amounts = terms[moved := amounts.any(axis=1)], amounts[moved]
        changed, weights = self.of(self.term_weights(terms) + amounts), self.weights.copy()
        scales = None if self.scales is None else self.scales.copy()
        if scales is not None and len(terms):
            changed = changed.quantised()
            scales[terms] = changed.scales
        weights[terms] = changed.weights[: len(terms)]
        return replace(self, weights=weights, bias=self.bias + change.bias, scales=scales)

    def stored(self) -> Stored:
        arrays = {name: getattr(self, name) for name in ("weights", "bias", "rows", "scales")}
        sections = {name: halved(array) for name, array in arrays.items() if array is not None}
        settings = {"mirrored": self.mirrored, "cosine": self.cosine}
        return Stored(settings, sections | prefixed("statistics", self.statistics))

    @classmethod
    def restored(
        cls, settings: dict[str, Any], sections: Sections, terms: int, labels: int
    ) -> Self:
        mirrored, cosine = (flag(name, settings[name]) for name in ("mirrored", "cosine"))
        require(labels == 2 if mirrored else labels > 0, "labels")
        columns = labels - mirrored
        weights = sections.array("weights", "int8 float32 float64", None, columns)
        height = len(weights) - spare_rows(columns)
        require("rows" in sections or height == terms, "weights")
        kept = sections.under("statistics")
        shapes = {"term_counts": (terms, labels), "documents": (labels,), "term_totals": (terms, 1)}
        shapes["all_documents"] = (1,)
        counts = "uint8 uint16 uint32 uint64 float32 float64"
        statistics = {name: kept.array(name, counts, *shapes[name]) for name in kept.arrays}
        return cls(
            weights,
            sections.array("bias", "float64", columns),
            mirrored,
            sections.indices("rows", terms, 0, height - 1) if "rows" in sections else None,
            sections.array("scales", "float32", terms) if "scales" in sections else None,
            statistics,
            cosine,
        )


def _half_precision(values: Array) -> Array:
    """Rounded to 16 bits, unless the values are too large or, as a whole, too small for that."""
    return (
        values.astype(np.float16).astype(np.float32)
        if 1e-3 < abs(values).max(initial=0) < 6e4
        else values.astype(np.float32)
    )


@kernel
def _multiply(
    starts: Array,
    ends: Array,
    columns: Array,
    values: Array,
    weights: Array,
    rows: Array,
    scales: Array,
    bias: Array,
    mirrored: bool,
) -> Array:
    """Some rows at a time: their terms are looked up first, so that the weights can be fetched."""
    count, room = len(bias), 0
    for row in range(len(starts)):
        room = max(room, ends[row] - starts[row])
    room += _LOOKED_UP * (len(starts) > 1)
    used, amounts = np.zeros(room + _AHEAD, np.int32), np.empty(room, np.float32)
    margins, sums = np.empty((len(starts), count + mirrored)), np.empty(count + LANES)
    ready = start = 0
    for row in range(len(starts)):
        if row == ready:
            size = start = 0
            while ready < len(starts) and size + ends[ready] - starts[ready] <= room:
                for at in range(starts[ready], ends[ready]):
                    term, value = uint64(columns[uint64(at)]), values[uint64(at)]
                    used[uint64(size)] = rows[term] if len(rows) else columns[uint64(at)]
                    amounts[uint64(size)] = value * scales[term] if len(scales) else value
                    size += 1
                ready += 1
        end = start + ends[row] - starts[row]
        for first in range(0, count, 2 * LANES):
            low = high = zeros(weights)
            is_wide = count - first > LANES
            for at in range(start, end):
                later, here = (
                    used[uint64(at + _AHEAD)] * count + first,
                    used[uint64(at)] * count + first,
                )
                prefetch(weights, later)
                prefetch(weights, later + LANES)
                low = low + amounts[uint64(at)] * load(weights, here)
                if is_wide:
                    prefetch(weights, later + 2 * LANES - 1)
                    high = high + amounts[uint64(at)] * load(weights, here + LANES)
            store(sums, first, low)
            if is_wide:
                store(sums, first + LANES, high)
        start = end
        for label in range(count):
            margins[row, label] = sums[label] + bias[label]
        if mirrored:
            margins[row, 1] = margins[row, 0] / 2
            margins[row, 0] = -margins[row, 1]
    return margins
