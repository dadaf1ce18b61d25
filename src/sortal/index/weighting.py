"""Raw counts to weights: term frequency, times inverse document frequency, normalised."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from sortal.base.arrays import Array
from sortal.base.caching import cached_property
from sortal.base.kernels import kernel, prefetch, uint64
from sortal.base.sparse import DROPPED, Rows, renumbering

TF = ("binary", "count", "max", "log", "bm25")
_BINARY, _COUNT, _MAX, _LOG, _BM25 = range(len(TF))
_BM25_K1, _BM25_B = 1.2, 0.75
_LOG_TF = (1 + np.log(np.arange(256).clip(1))).astype(np.float32)

IDF: dict[str, Callable[[Array, int], Array]] = {
    "none": lambda df, n: np.ones_like(df),
    "plain": lambda df, n: np.log(n / df.clip(1)),
    "smooth": lambda df, n: 1 + np.log((n + 1) / (df + 1)),
    "bm25": lambda df, n: np.log1p((n - df + 0.5) / (df + 0.5)),
}

_UNCHANGED = np.empty(0, np.int32)


@dataclass(frozen=True)
class Weighting:
    tf: str = "log"
    idf: str = "smooth"
    normalize: bool = True
    min_df: int = 1
    scale: float = 1.0  # of this block, beside the others


@dataclass(frozen=True)
class Weigher:
    """A weighting, with what it has learned from the counts of the training documents."""

    weighting: Weighting
    frequencies: Array  # documents with each term
    documents: int
    mean_length: float
    twins: Array | None = None  # how many terms each stands for, where those are merged
    # Where each term's column goes. Empty if all stay where they are.
    targets: Array = field(init=False)
    idf: Array = field(init=False)  # 0 for a term that is not kept
    width: int = field(init=False)

    def __post_init__(self) -> None:
        kept = self.kept
        width = int(np.count_nonzero(kept))
        idf = IDF[self.weighting.idf](self.frequencies.astype(np.float32), self.documents)
        vars(self).update(
            targets=_UNCHANGED if width == len(kept) else renumbering(kept),
            idf=idf * (kept if self.twins is None else kept * np.sqrt(self.twins)),
            width=width,
        )

    @classmethod
    def fit(
        cls, weighting: Weighting, counts: Rows, threads: int | None, twins: Array | None = None
    ) -> "Weigher":
        mean_length = float(counts.row_sums().mean()) if weighting.tf == "bm25" else 0.0
        return cls(weighting, counts.column_counts(threads), counts.height, mean_length, twins)

    @cached_property
    def kept(self) -> Array:
        common = self.frequencies >= self.weighting.min_df
        return common if self.twins is None else common & (self.twins > 0)

    def pruned(self) -> "Weigher":
        """The same weigher for counts that have only the kept terms."""
        return replace(self, frequencies=self.frequencies[self.kept]) if len(self.targets) else self


def weigh(
    weighers: Sequence[Weigher],
    counts: Sequence[Rows],
    threads: int | None = 1,
    spent: bool = False,
) -> Rows:
    """The weighted blocks side by side. Counts that are `spent` may be overwritten."""
    width = sum(weigher.width for weigher in weighers)
    if spent and len(counts) == 1:
        starts, _, columns, values, _ = counts[0]
        out = Rows(starts, starts.copy(), columns, values, width)
    else:
        out = Rows.with_room(reduce(np.add, (block.lengths for block in counts)), width)

    def fill(rows: slice) -> None:
        first_column = 0
        for weigher, block in zip(weighers, counts, strict=True):
            weighting = weigher.weighting
            _append_weights(
                block.starts[rows], block.ends[rows], block.columns, block.values,
                weigher.targets, weigher.idf, first_column,
                TF.index(weighting.tf), weigher.mean_length, weighting.normalize, weighting.scale,
                out.ends[rows], out.columns, out.values,
            )  # fmt: skip
            first_column += weigher.width

    counts[0].map_slices(fill, threads)
    return out


@kernel
def _append_weights(
    starts: Array,
    ends: Array,
    columns: Array,
    counts: Array,
    targets: Array,
    idf: Array,
    first_column: int,
    tf: int,
    mean_length: float,
    normalize: bool,
    scale: float,
    out_ends: Array,
    out_columns: Array,
    out_values: Array,
) -> None:
    # Several short loops and no unpredictable branch, so that many cache misses overlap.
    for row in range(len(starts)):
        largest = length = 0.0
        if tf in (_MAX, _BM25):
            for at in range(starts[row], ends[row]):
                largest, length = max(largest, counts[at]), length + counts[at]

        first = end = out_ends[row]
        for at in range(starts[row], ends[row]):
            column, count = columns[uint64(at)], counts[uint64(at)]
            prefetch(idf, column)
            out_columns[uint64(end)], out_values[uint64(end)] = column, count
            end += column != DROPPED

        if tf == _LOG:
            for at in range(first, end):
                count = out_values[uint64(at)]
                if count < len(_LOG_TF) and count == np.int32(count):
                    out_values[uint64(at)] = _LOG_TF[uint64(np.int32(count))]
                elif count > 1:  # a field of little weight gives less, which stays as it is
                    out_values[uint64(at)] = 1 + np.log(count)
        elif tf != _COUNT:
            saturation = _BM25_K1 * (1 - _BM25_B + _BM25_B * length / mean_length)
            for at in range(first, end):
                count = out_values[uint64(at)]
                if tf == _BM25:
                    out_values[uint64(at)] = count * (_BM25_K1 + 1) / (count + saturation)
                else:
                    out_values[uint64(at)] = count / largest if tf == _MAX else 1

        squares = 0.0
        for at in range(first, end):
            weight = out_values[uint64(at)] * idf[uint64(out_columns[uint64(at)])]
            out_values[uint64(at)] = weight
            squares += weight * weight
        if len(targets):
            stop, end = end, first
            for at in range(first, stop):
                target, weight = targets[uint64(out_columns[uint64(at)])], out_values[uint64(at)]
                out_columns[uint64(end)], out_values[uint64(end)] = target, weight
                end += target != DROPPED

        factor = np.float32(scale / np.sqrt(squares) if normalize and squares else scale)
        for at in range(first, end):
            out_values[uint64(at)] *= factor
        for at in range(first, end if first_column else first):
            out_columns[uint64(at)] += first_column
        out_ends[row] = end
