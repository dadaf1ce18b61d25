"""The sparse matrix that the stages hand to each other."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from sortal.base.arrays import Array
from sortal.base.kernels import kernel, uint64
from sortal.base.threads import even_slices, parallel_map, thread_count

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

Answer = TypeVar("Answer")

DROPPED = -1
_ENTRIES_WORTH_A_THREAD = 200_000


class Rows(NamedTuple):
    """Like CSR, but each row has its own start and end.

    So choosing rows copies no entry, and threads can fill rows whose lengths are not yet known.
    """

    starts: Array  # int64
    ends: Array  # int64
    columns: Array  # int32
    values: Array  # float32
    width: int

    @classmethod
    def with_room(cls, lengths: Array, width: int) -> "Rows":
        """Empty rows that kernels can extend by up to `lengths` entries each."""
        starts = lengths.cumsum()
        size = starts[-1] if len(starts) else 0
        starts -= lengths
        return cls(
            starts, starts.copy(), np.empty(size, np.int32), np.empty(size, np.float32), width
        )

    @classmethod
    def of_ones(cls, lengths: Array, columns: Array, width: int) -> "Rows":
        """A 1 in each of `columns`, which list the first row's entries, then the second's..."""
        ends = np.cumsum(lengths, dtype=np.int64)
        ones = np.ones(len(columns), np.float32)
        return cls(ends - lengths, ends, columns.astype(np.int32), ones, width)

    @classmethod
    def stacked(cls, pieces: Sequence["Rows"]) -> "Rows":
        """One below the other, as wide as the widest."""
        packed = [piece.packed() for piece in pieces]
        lengths = np.concatenate([piece.lengths for piece in packed])
        ends, width = np.cumsum(lengths), max(piece.width for piece in packed)
        entries = (np.concatenate([piece[part] for piece in packed]) for part in (2, 3))
        return cls(ends - lengths, ends, next(entries), next(entries), width)

    @classmethod
    def of_scipy(cls, matrix: Any) -> "Rows":
        bounds, columns = (
            matrix.indptr.astype(np.int64),
            matrix.indices.astype(np.int32, copy=False),
        )
        values = matrix.data.astype(np.float32, copy=False)
        return cls(bounds[:-1], bounds[1:], columns, values, matrix.shape[1])

    @classmethod
    def of_dense(cls, values: Array) -> "Rows":
        rows, columns = np.nonzero(values)
        ones = cls.of_ones(np.bincount(rows, minlength=len(values)), columns, values.shape[1])
        return ones._replace(values=values[rows, columns].astype(np.float32))

    @property
    def height(self) -> int:
        return len(self.starts)

    @property
    def lengths(self) -> Array:
        lengths: Array = self.ends - self.starts
        return lengths

    def take(self, rows: Array | slice) -> "Rows":
        return Rows(self.starts[rows], self.ends[rows], self.columns, self.values, self.width)

    def coordinates(self) -> tuple[Array, Array]:
        """The row and the column of every entry."""
        lengths = self.lengths
        rows = np.repeat(np.arange(self.height), lengths)
        gaps = self.ends - np.cumsum(lengths)
        return rows, self.columns[np.arange(len(rows)) + gaps[rows]]

    def map_slices(self, function: Callable[[slice], Answer], threads: int | None) -> list[Answer]:
        """Call `function` on runs of rows that cover the matrix, in parallel where that pays."""
        pieces = len(self.columns) // _ENTRIES_WORTH_A_THREAD
        if pieces < 2:
            return [function(slice(None))]
        slices = even_slices(self.lengths, min(pieces, thread_count(threads)))
        return parallel_map(function, slices, threads)

    def column_counts(self, threads: int | None = 1) -> Array:
        """How many rows have an entry in each column."""

        def count(rows: slice) -> Array:
            counts = np.zeros(self.width, np.int32)
            _count_columns(self.starts[rows], self.ends[rows], self.columns, counts)
            return counts

        total, *others = self.map_slices(count, threads)
        for counts in others:
            total += counts
        return total

    def row_sums(self, power: int = 1) -> Array:
        """Each row's sum of values (power 1) or of their squares (power 2)."""
        return _sum_rows(self.starts, self.ends, self.values, power == 2)

    def project(
        self, targets: Array, width: int, scales: Array | None = None, threads: int | None = 1
    ) -> "Rows":
        """Move each column to its target, or drop it, and multiply it by its scale."""
        out = Rows.with_room(self.lengths, width)
        factors = _NONE if scales is None else scales
        self.map_slices(
            lambda rows: _project(
                *self.take(rows)[:4], targets, factors, out.ends[rows], out.columns, out.values
            ),
            threads,
        )
        return out

    def rearranged(self, rows: Array, columns: Array) -> "Rows":
        """Each row and column is the one of that old number, or empty for DROPPED."""
        starts, ends = (np.append(bounds, 0)[rows] for bounds in (self.starts, self.ends))
        moved = self._replace(starts=starts, ends=ends)
        if np.array_equal(columns, np.arange(self.width)):
            return moved.packed()
        targets = np.full(self.width + 1, DROPPED, np.int32)
        targets[columns] = np.arange(len(columns))
        return moved.project(targets, len(columns)).packed()

    def beside(self, other: "Rows") -> "Rows":
        if not other.width:
            return self
        out = Rows.with_room(self.lengths + other.lengths, self.width + other.width)
        _project(*self[:4], _UNMOVED, _NONE, *out[1:4])
        _project(*other[:4], np.arange(self.width, out.width, dtype=np.int32), _NONE, *out[1:4])
        return out

    def to_dense(self, columns: range) -> Array:
        rows, own = (packed := self.packed()).coordinates()
        dense = np.zeros((self.height, len(columns)), np.float32)
        chosen = (columns.start <= own) & (own < columns.stop)
        dense[rows[chosen], own[chosen] - columns.start] = packed.values[chosen]
        return dense

    def to_mask(self) -> Array:
        mask = np.zeros((self.height, self.width), bool)
        mask[self.coordinates()] = True
        return mask

    def packed(self) -> "Rows":
        """The same, with the rows end to end and no entry unused."""
        starts, ends, columns, values, width = self
        if len(starts) and not starts[0] and (len(starts) < 2 or (starts[1:] == ends[:-1]).all()):
            return Rows(starts, ends, columns[: ends[-1]], values[: ends[-1]], width)
        out = Rows.with_room(self.lengths, width)
        _project(*self[:4], _UNMOVED, _NONE, *out[1:4])
        return out

    def normalised(self) -> "Rows":
        """Each row scaled to length 1."""
        rows = self.packed()
        sizes = np.sqrt(rows.row_sums(power=2)).clip(1e-30).astype(np.float32)
        return rows._replace(values=rows.values / np.repeat(sizes, rows.lengths))

    def transposed(self) -> "Rows":
        """Each column's entries, in the order of their rows."""
        out = Rows.with_room(self.column_counts().astype(np.int64), self.height)
        _transpose(*self[:4], *out[1:4])
        return out

    def to_scipy(self) -> "csr_matrix[np.float32]":
        from scipy.sparse import csr_matrix

        _, ends, columns, values, width = self.packed()
        return csr_matrix((values, columns, np.append(0, ends)), (self.height, width))


_NONE, _UNMOVED = np.empty(0, np.float32), np.empty(0, np.int32)


def renumbering(kept: Array) -> Array:
    """For a mask of columns, each kept column's new number, and DROPPED for the rest."""
    numbers = np.cumsum(kept, dtype=np.int32)
    numbers *= kept
    numbers -= 1
    return numbers


@kernel
def _count_columns(starts: Array, ends: Array, columns: Array, counts: Array) -> None:
    for row in range(len(starts)):
        for at in range(starts[row], ends[row]):
            counts[uint64(columns[uint64(at)])] += 1


@kernel
def _sum_rows(starts: Array, ends: Array, values: Array, squared: bool) -> Array:
    sums = np.empty(len(starts), np.float64)
    for row in range(len(starts)):
        total = 0.0
        for at in range(starts[row], ends[row]):
            value = values[uint64(at)]
            total += value * value if squared else value
        sums[row] = total
    return sums


@kernel
def _transpose(
    starts: Array,
    ends: Array,
    columns: Array,
    values: Array,
    out_ends: Array,
    out_columns: Array,
    out_values: Array,
) -> None:
    for row in range(len(starts)):
        for at in range(starts[row], ends[row]):
            column = uint64(columns[uint64(at)])
            place = uint64(out_ends[column])
            out_columns[place], out_values[place] = row, values[uint64(at)]
            out_ends[column] += 1


@kernel
def _project(
    starts: Array,
    ends: Array,
    columns: Array,
    values: Array,
    targets: Array,
    scales: Array,
    out_ends: Array,
    out_columns: Array,
    out_values: Array,
) -> None:
    for row in range(len(starts)):
        end = out_ends[row]
        for at in range(starts[row], ends[row]):
            column, value = uint64(columns[uint64(at)]), values[uint64(at)]
            target = targets[column] if len(targets) else columns[uint64(at)]
            # Written even if dropped, then overwritten: cheaper than a branch nobody can predict.
            out_columns[uint64(end)] = target
            out_values[uint64(end)] = value * scales[column] if len(scales) else value
            end += target != DROPPED
        out_ends[row] = end
