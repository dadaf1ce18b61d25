"""The training documents as an inverted index, which finds a document's neighbours."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from sortal.base import limits
from sortal.base.arrays import Array
from sortal.base.caching import cached_property
from sortal.base.options import number, one_of, whole_number
from sortal.base.sections import Sections, prefixed, rows_as_sections
from sortal.base.sparse import Rows
from sortal.learners.linear import LinearModel
from sortal.learners.nearest import nearest
from sortal.learners.scorer import Scorer, Stored

METRICS = ("cosine", "euclidean", "hamming")
VOTES = ("similarity", "majority")

_STRAY_SHARE = 0.003  # keeps the odds finite
_CELLS_AT_ONCE = 1_000_000  # documents times neighbours


class Found(NamedTuple):
    """[document, rank], nearest first. A rank that no training document fills has no vote."""

    rows: Array
    similarities: Array  # the cosine, or 1 / (1 + the distance)
    votes: Array


def _log_odds(shares: Array | float) -> Array:
    odds: Array = np.log((shares + _STRAY_SHARE) / (1 - shares + _STRAY_SHARE))
    return odds


def prepared(matrix: Rows, metric: str, scales: Array | None) -> Rows:
    """Values whose products give the metric: unit rows for the cosine, and ones for Hamming."""
    matrix = matrix.packed()
    if scales is not None:
        matrix = matrix._replace(values=matrix.values * scales[matrix.columns])
    if metric == "cosine":
        return matrix.normalised()
    return matrix._replace(values=np.ones_like(matrix.values)) if metric == "hamming" else matrix


@dataclass(frozen=True)
class Neighbours(Scorer):
    """A margin is the log odds of a label's share of the votes, so it is above 0 for a majority."""

    postings: Rows  # [term, training document]
    labels: Rows  # [training document, label]: how many times its vote counts for each
    weights: Array
    k: int
    metric: str
    vote: str
    power: float
    scales: Array | None = None  # of each term, or of each feature if they are projected
    projection: LinearModel | None = None  # from terms to the features of the postings
    kind: ClassVar[str] = "neighbours"

    def margins(self, matrix: Rows, groups: tuple[Array, Array] | None = None) -> Array:
        """`groups` numbers these and the training documents. A group's members do not meet."""
        margins = np.empty((matrix.height, self.labels.width))
        step = max(_CELLS_AT_ONCE // self.k, 1)
        for start in range(0, matrix.height, step):
            rows = slice(start, start + step)
            found = self.find(matrix.take(rows), groups and (groups[0][rows], groups[1]))
            margins[rows] = _log_odds(self._shares(found))
        return margins

    def find(self, matrix: Rows, groups: tuple[Array, Array] | None = None) -> Found:
        queries = self._queries(matrix)
        by_angle = self.metric == "cosine"
        k = min(self.k, self.postings.width)
        rows, scores = nearest(
            queries, self.postings, None if by_angle else self._halves, k, groups
        )
        if not by_angle:
            squared = (queries.row_sums(power=2)[:, None] - 2 * scores).clip(0)
            scores = 1 / (1 + (np.sqrt(squared) if self.metric == "euclidean" else squared))
        scores = np.where(rows < 0, 0, scores).astype(float)
        votes = np.ones_like(scores) if self.vote == "majority" else scores**self.power
        return Found(rows, scores, np.where(rows < 0, 0, votes * self.weights[rows]))

    def _queries(self, matrix: Rows) -> Rows:
        features = self.projection.project(matrix) if self.projection else matrix
        return prepared(features, self.metric, self.scales)

    @cached_property
    def _halves(self) -> Array:
        """Half of each training document's squared length."""
        postings = self.postings
        squares = np.bincount(postings.columns, postings.values.astype(float) ** 2, postings.width)
        return (squares / 2).astype(np.float32)

    def _shares(self, found: Found) -> Array:
        """[document, label]: the share of the votes. A class weight multiplies those in favour."""
        count, k = found.rows.shape
        voters = self.labels.take(found.rows.ravel()).packed()
        places, labels = voters.coordinates()
        cells, votes = places // k * voters.width + labels, found.votes.ravel()[places]
        plain, weighed = (
            np.bincount(cells, each, count * voters.width).reshape(count, voters.width)
            for each in (votes, votes * voters.values)
        )
        totals = found.votes.sum(axis=1, keepdims=True) - plain + weighed
        shares: Array = weighed / totals.clip(1e-300)
        return shares

    def overlaps(self, row: Rows, rows: Array) -> Array:
        """[entry, neighbour]: what each of one document's entries adds to its product with each."""
        query = self._queries(row)
        features, columns = self.postings.take(query.columns).packed(), row.packed().columns
        entries, documents = features.coordinates()
        theirs = np.zeros((len(query.columns), len(rows)))
        order = np.argsort(rows)
        shared = np.isin(documents, rows)
        places = order[np.searchsorted(rows[order], documents[shared])]
        theirs[entries[shared], places] = features.values[shared]
        if not self.projection:
            return query.values[:, None] * theirs
        loadings = self.projection.term_weights(columns)[:, query.columns]
        loadings = loadings if self.scales is None else loadings * self.scales[query.columns]
        overlaps: Array = row.packed().values[:, None] * np.einsum("tf,fn->tn", loadings, theirs)
        return overlaps

    def slopes(self, row: Rows, lead: Array) -> tuple[Array, float]:
        """Each neighbour's vote is divided among the terms that it shares, by their overlap."""
        found, values = self.find(row), row.packed().values
        rows, votes = found.rows[found.rows >= 0], found.votes[found.rows >= 0]
        ballots = self.labels.take(rows).to_mask() * votes[:, None]
        margins = _log_odds(self._shares(found)[0])
        rises = (margins - _log_odds(0.0)) * lead
        amounts = (ballots / ballots.sum(axis=0).clip(1e-300) * rises).sum(axis=1)
        overlaps = self.overlaps(row, rows)
        totals = overlaps.sum(axis=0)
        by_entry = (overlaps * amounts / np.where(abs(totals) > 1e-12, totals, np.inf)).sum(axis=1)
        slopes = by_entry / np.where(values, values, np.inf)
        return slopes, float((margins * lead).sum() - (slopes * values).sum())

    def pulls(self, terms: Array) -> Array:
        """A term's mean value in the label's documents, less its mean in all."""
        postings = self.postings if self.projection else self.postings.take(terms)
        sums, sizes = postings.to_scipy() @ self.labels.to_scipy(), self.labels.column_counts()
        pulls: Array = (
            sums.toarray() / sizes.clip(1) - postings.row_sums()[:, None] / postings.width
        )
        return self.projection.term_weights(terms) @ pulls if self.projection else pulls

    def take(self, terms: Array) -> Self:
        if self.projection:
            return replace(self, projection=self.projection.take(terms))
        scales = None if self.scales is None else self.scales[terms]
        return replace(self, postings=self.postings.take(terms).packed(), scales=scales)

    def through(self, projection: LinearModel) -> Self:
        return replace(self, projection=projection)

    def stored(self) -> Stored:
        settings = {name: getattr(self, name) for name in ("k", "metric", "vote", "power")}
        sections = rows_as_sections("postings", self.postings) | {"weights": self.weights}
        sections |= rows_as_sections("labels", self.labels)
        if self.scales is not None:
            sections["scales"] = self.scales
        if self.projection:
            settings["projection"], projection = self.projection.stored()
            sections |= prefixed("projection", projection)
        return Stored(settings, sections)

    @classmethod
    def restored(
        cls, settings: dict[str, Any], sections: Sections, terms: int, labels: int
    ) -> Self:
        weights, projected = sections.array("weights", "float32", None), "projection" in settings
        postings = sections.rows("postings", None if projected else terms, len(weights))
        projection = None
        if projected:
            own = sections.under("projection")
            projection = LinearModel.restored(settings["projection"], own, terms, postings.height)
        whole_number("documents", len(weights), 1)
        return cls(
            postings,
            sections.rows("labels", len(weights), labels),
            weights,
            whole_number("k", settings["k"], 1, limits.NEIGHBOURS),
            one_of("metric", settings["metric"], METRICS),
            one_of("vote", settings["vote"], VOTES),
            number("power", settings["power"], 0, 20),
            sections.array("scales", "float32", postings.height) if "scales" in sections else None,
            projection,
        )
