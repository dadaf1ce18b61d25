"""Tokens to each document's distinct n-grams and their counts."""

from typing import NamedTuple

import numpy as np

from sortal.base.arrays import Array
from sortal.base.kernels import inlined, kernel, uint64
from sortal.index.scanner import END, GAP, Tokens
from sortal.index.spans import Spans, hash_span
from sortal.index.terms import Terms, weights_of


class Tally(NamedTuple):
    """Document d has the entries from `offsets[d]` up to `offsets[d + 1]`."""

    offsets: Array
    hashes: Array
    counts: Array
    spellings: Spans


def tally(
    tokens: Tokens,
    fields: tuple[str, ...],
    terms: Terms,
    distinct: bool = True,
    spelled: bool = True,
) -> Tally:
    """Count each document's n-grams, times their fields' weights. None reaches across two fields.

    Without `distinct`, every occurrence is an entry of its own. Only `spelled` ones have spellings.
    """
    weights = weights_of(fields, terms.field_weight)
    offsets, hashes, counts, starts, lengths = _tally(
        *tokens[:3], weights, *terms.orders, not terms.characters, distinct, spelled
    )
    return Tally(offsets, hashes, counts, Spans(tokens.text, starts, lengths))


@kernel
def _tally(
    text: Array,
    bounds: Array,
    parts: Array,
    weights: Array,
    lowest: int,
    highest: int,
    words: bool,
    distinct: bool,
    spelled: bool,
) -> tuple[Array, Array, Array, Array, Array]:
    # In a script without spaces a token is one letter, which says too little without its neighbour.
    reach = 2 if words and highest == 1 else highest
    fields = len(weights)
    documents = (len(parts) - 1) // fields
    room = (len(bounds) - 1) * (reach - lowest + 1)
    offsets = np.empty(documents + 1, np.int64)
    hashes = np.empty(room, np.uint64)
    counts = np.empty(room, np.float32)
    starts = np.empty(room * spelled, np.int64)
    lengths = np.empty(room * spelled, np.int32)

    # A small open-addressed table of entry numbers. Those of earlier documents count as empty.
    longest = 0
    for document in range(documents):
        longest = max(longest, parts[(document + 1) * fields] - parts[document * fields])
    seen = np.empty(_table_size(longest * (reach - lowest + 1)), np.int32)
    for slot in range(len(seen)):
        seen[slot] = -1

    size, gap = 0, GAP if words else 256
    for document in range(documents):
        offsets[document] = first = size
        for part in range(document * fields, (document + 1) * fields):
            weight = weights[part - document * fields]
            for order in range(lowest, reach + 1):
                for token in range(parts[part], parts[part + 1] - order + 1):
                    if order > highest and text[bounds[uint64(token + 1)]] == GAP:
                        continue
                    start = np.int64(bounds[uint64(token)])
                    # Past a word's gap. A comparison would write part of a register, and so wait
                    # for the last hash, which makes the whole loop three times as slow.
                    start -= (text[uint64(start)] ^ gap) - 1 >> 63
                    if order == 1 and (text[uint64(start)] <= END or text[uint64(start)] == GAP):
                        continue  # an edge or a space means nothing alone
                    length, entry = bounds[uint64(token + order)] - start, uint64(size)
                    hashes[entry], counts[entry] = hash_span(text, start, length), weight
                    if spelled:
                        starts[entry], lengths[entry] = start, length
                    size += 1
        if not distinct:
            continue
        # In a loop of its own, a missed branch is noticed sooner.
        mask = uint64(min(len(seen), max(_table_size(size - first), 4096)) - 1)
        end, size = size, first
        for at in range(first, end):
            old, new = uint64(at), uint64(size)
            key = hashes[old]
            slot = key & mask
            while seen[slot] >= first and hashes[uint64(seen[slot])] != key:
                slot = (slot + uint64(1)) & mask
            if seen[slot] >= first:
                counts[uint64(seen[slot])] += counts[old]
            else:
                seen[slot], hashes[new], counts[new] = size, key, counts[old]
                if spelled:
                    starts[new], lengths[new] = starts[old], lengths[old]
                size += 1
    offsets[documents] = size
    return offsets, hashes[:size], counts[:size], starts[:size], lengths[:size]


@inlined
def _table_size(entries: int) -> int:
    """A power of two. Roomy while it fits the cache, since every collision is a missed branch."""
    size = 16
    while size < min(16 * entries, 1 << 16) or size <= entries + entries // 4:
        size *= 2
    return size
