"""Documents to raw counts of their terms, on all cores."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from sortal.base import progress
from sortal.base.arrays import Array
from sortal.base.sparse import Rows
from sortal.base.threads import even_slices, parallel_map, thread_count
from sortal.corpus.documents import Documents
from sortal.index.terms import Terms
from sortal.index.vocabulary import Vocabulary

Answer = TypeVar("Answer")

# Small enough that a chunk's tokens and n-grams stay in the processor's cache.
_CHUNK_CHARACTERS = 128_000
_DOCUMENT_OVERHEAD = 16  # what a document costs beside its text, in characters


class Counts(NamedTuple):
    matrix: Rows
    vocabulary: Vocabulary


def map_chunks(
    function: Callable[[Documents], Answer], documents: Documents, threads: int | None
) -> list[Answer]:
    """Call `function` on consecutive runs of the documents, in parallel."""
    if len(documents) < 2:
        return [function(documents)]
    return parallel_map(lambda rows: function(documents.take(rows)), _chunks(documents), threads)


def _chunks(documents: Documents) -> list[slice]:
    costs = documents.sizes + _DOCUMENT_OVERHEAD
    return even_slices(costs, 2 * round(costs.sum() / _CHUNK_CHARACTERS / 2))


def count_terms(documents: Documents, terms: Terms, threads: int | None) -> Counts:
    """Count every term, and number the terms in the order in which they first occur.

    Each thread numbers one run of the documents by itself. Merging the runs in order gives the
    same numbers as a single thread would.
    """
    threads = 1 if terms.tokenizer else thread_count(threads)  # the user's code may not be safe
    chunks = _chunks(documents)
    runs = [chunks[run] for run in even_slices(np.ones(len(chunks)), threads)]
    lengths = np.empty(len(documents), np.int64)

    def count_run(run: list[slice]) -> tuple[Vocabulary, list[tuple[slice, Array, Array]]]:
        vocabulary, pieces = Vocabulary(), []
        for rows in run:
            tally = terms.tally(documents.take(rows))
            lengths[rows] = np.diff(tally.offsets)
            numbers = vocabulary.add(tally.hashes, tally.spellings)
            pieces.append((rows, numbers, tally.counts.copy()))
            advance(rows.stop - rows.start)
        return vocabulary, pieces

    with progress.step("Indexing", len(documents)) as advance:
        vocabularies, pieces = zip(*parallel_map(count_run, runs, threads), strict=True)
    vocabulary = vocabularies[0]
    renumbered = [None, *(vocabulary.add(v.hashes, v.spellings) for v in vocabularies[1:])]
    del vocabularies
    matrix = Rows.with_room(lengths, len(vocabulary))
    np.add(matrix.starts, lengths, out=matrix.ends)

    def place_run(run: int) -> None:
        numbering = renumbered[run]
        while pieces[run]:
            rows, numbers, counts = pieces[run].pop()
            start = matrix.starts[rows.start] if len(numbers) else 0
            entries = slice(start, start + len(numbers))
            matrix.columns[entries] = numbers if numbering is None else numbering.take(numbers)
            matrix.values[entries] = counts

    parallel_map(place_run, range(len(runs)), threads)
    return Counts(matrix, vocabulary)


def count_known(documents: Documents, terms: Terms, vocabulary: Vocabulary) -> Rows:
    """Counts under a fixed vocabulary. Unknown terms keep their entries, in column DROPPED."""
    offsets, hashes, counts, _ = terms.tally(documents)
    return Rows(offsets[:-1], offsets[1:], vocabulary.find(hashes), counts, len(vocabulary))
