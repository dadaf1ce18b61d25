"""Documents to raw counts of their terms, on all cores."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from sortal.base import progress
from sortal.base.arrays import Array, Growing
from sortal.base.kernels import kernel, uint64
from sortal.base.sparse import Rows
from sortal.base.threads import even_slices, parallel_map, thread_count
from sortal.corpus.documents import Documents
from sortal.index.ngrams import tally
from sortal.index.terms import Terms
from sortal.index.vocabulary import Vocabulary

Answer = TypeVar("Answer")

# Small enough that a chunk's tokens and n-grams stay in the processor's cache, and large enough
# that threads seldom wait for the GIL.
_CHUNK_CHARACTERS = 300_000
_WORTH_A_THREAD = 30_000
_DOCUMENT_OVERHEAD = 16  # what a document costs beside its text, in characters


class Counts(NamedTuple):
    matrix: Rows
    vocabulary: Vocabulary


def map_chunks(
    function: Callable[[Documents], Answer],
    documents: Documents,
    threads: int | None,
    overhead: int = 0,
) -> list[Answer]:
    """Call `function` on consecutive runs of the documents, in parallel.

    `overhead` is what it spends on each document beside the text, counted in characters.
    """
    if len(documents) < 2:
        return [function(documents)]
    return parallel_map(
        lambda rows: function(documents.take(rows)), _chunks(documents, threads, overhead), threads
    )


def _chunks(documents: Documents, threads: int | None = 1, overhead: int = 0) -> list[slice]:
    costs = documents.sizes + (_DOCUMENT_OVERHEAD + overhead)
    total = int(costs.sum())
    workers = max(min(total // _WORTH_A_THREAD, thread_count(threads)), 1)
    return even_slices(costs, workers * max(round(total / _CHUNK_CHARACTERS / workers), 1))


def count_terms(documents: Documents, terms: Terms, threads: int | None) -> Counts:
    """Count every term, and number the terms in the order in which they first occur.

    Each thread numbers one run of the documents by itself. Merging the runs in order gives the
    same numbers as a single thread would.
    """
    threads = 1 if terms.tokenizer else thread_count(threads)  # the user's code may not be safe
    chunks = _chunks(documents, threads)
    runs = [chunks[run] for run in even_slices(np.ones(len(chunks)), threads)]
    lengths = np.empty(len(documents), np.int64)

    def count_run(run: list[slice]) -> tuple[Vocabulary, Growing, Growing]:
        vocabulary, columns, counts = Vocabulary(), Growing(np.int32), Growing(np.float32)
        for rows in run:
            chunk = tally(terms.tokens(documents.take(rows)), documents.fields, terms)
            lengths[rows] = np.diff(chunk.offsets)
            if rows is run[0]:  # guess high: outgrown arrays are copied, and the process keeps them
                ahead = documents.sizes[rows.start : run[-1].stop if rows.start else None].sum()
                entries = int(1.5 * len(chunk.counts) * ahead / (documents.sizes[rows].sum() + 1))
                columns.reserve(entries)
                counts.reserve(entries)
                vocabulary.reserve(entries // 4)
            columns.extend(vocabulary.add(chunk.hashes, chunk.spellings))
            counts.extend(chunk.counts)
            advance(rows.stop - rows.start)
        return vocabulary, columns, counts

    with progress.step("Indexing", len(documents)) as advance:
        (vocabulary, columns, counts), *later = parallel_map(count_run, runs, threads)
    while later:  # each piece is freed as soon as it is merged
        other, more_columns, more_counts = later.pop(0)
        _renumber(more_columns.array, vocabulary.absorb(other))
        del other
        columns.extend(more_columns.array)
        del more_columns
        counts.extend(more_counts.array)
    ends = np.cumsum(lengths)
    matrix = Rows(ends - lengths, ends, columns.array, counts.array, len(vocabulary))
    return Counts(matrix, vocabulary)


@kernel
def _renumber(columns: Array, numbers: Array) -> None:
    for at in range(len(columns)):
        columns[at] = numbers[uint64(columns[at])]
