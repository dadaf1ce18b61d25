"""UTF-8 bytes to tokens, in one pass. A token is a word, or in character mode a character."""

from functools import cache
from typing import NamedTuple

import numpy as np

from sortal.base.arrays import Array
from sortal.base.kernels import inlined, kernel, uint64
from sortal.index import unicode
from sortal.index.bytewise import BLOCK, COPIED, bytes_within, copy_folded, first_bit
from sortal.index.spans import PADDING, Spans
from sortal.index.unicode import (
    CHARACTER_SHIFT,
    EMOJI,
    FLAG,
    GROWTH,
    IGNORED,
    KIND_MASK,
    KINDS,
    LETTER,
    MARK,
    MORE,
    PUNCTUATION,
    RANK_MASK,
    RANK_SHIFT,
    SPACE,
    UNSPACED,
)

# Tokens that stand for the edges of a part. Text cannot hold them: control characters are spaces.
START, END = 2, 3
GAP = 32

# What to do with a character, given its kind and the kind of the one before.
_WRITE, _BEGIN, _SEPARATE = 1, 2, 4
_ASCII = KINDS * KINDS  # where the rules go on with each ASCII character's kind and normal form
_MARKS_SORTED = 32


class Tokens(NamedTuple):
    """Tokens spelled end to end, so that any n-gram is one span of `text`.

    Each word has a space before it, unless it goes on with a run of an unspaced script.
    """

    text: Array  # uint8, with PADDING spare bytes
    bounds: Array  # token i is text[bounds[i]:bounds[i + 1]]
    parts: Array  # part p has the tokens from parts[p] up to parts[p + 1]
    origins: Array  # on request, each token's start and end in its part's original characters

    @classmethod
    def of(cls, packed: Spans, parts: Array, origins: Array) -> "Tokens":
        bounds = np.append(packed.starts, len(packed.text) - PADDING).astype(np.uint32)
        return cls(packed.text, bounds, parts, origins)

    @property
    def spellings(self) -> Spans:
        """Each token, with its space."""
        starts = self.bounds[:-1].astype(np.int64)
        return Spans(self.text, starts, np.diff(self.bounds).astype(np.int32))


def scan(
    utf8: Array,
    parts: int,
    *,
    characters: bool = False,
    lowercase: bool = True,
    punctuation: bool = False,
    edges: bool = False,
    locate: bool = False,
) -> Tokens:
    """Tokenize valid UTF-8 that holds exactly `parts` NULs, each ending a part."""
    rules = _rules(characters, lowercase, punctuation)
    return Tokens(*_scan(utf8, parts, unicode.table(lowercase), rules, characters, edges, locate))


def _action(before: int, kind: int, characters: bool, punctuation: bool) -> int:
    silent = {SPACE} if characters or punctuation else {SPACE, PUNCTUATION}
    if kind == IGNORED:
        return 0
    if kind == MARK:
        return 0 if before in silent else _WRITE
    if kind == before == FLAG:
        return _WRITE
    if characters:
        return 0 if kind == before == SPACE else _WRITE | _BEGIN
    if kind in silent:
        return 0
    if kind == before == LETTER:
        return _WRITE
    return _WRITE | _BEGIN | (0 if kind == before == UNSPACED else _SEPARATE)


@cache
def _rules(characters: bool, lowercase: bool, punctuation: bool) -> Array:
    table = unicode.table(lowercase)
    actions = [_action(*divmod(pair, KINDS), characters, punctuation) for pair in range(_ASCII)]
    points = np.arange(128)
    entries = table[table[table[0] + points]]
    normal = (entries >> CHARACTER_SHIFT) ^ points
    return np.concatenate([actions, entries & KIND_MASK | normal << 8]).astype(np.uint16)


@kernel
def _scan(
    utf8: Array,
    part_count: int,
    table: Array,
    rules: Array,
    characters: bool,
    edges: bool,
    locate: bool,
) -> tuple[Array, Array, Array, Array]:
    beyond_ascii = 0
    for at in range(len(utf8)):
        beyond_ascii += utf8[uint64(at)] >> 7
    room = 2 * len(utf8) + GROWTH * beyond_ascii + 2 * part_count + PADDING
    text = np.empty(room, np.uint8)
    bounds = np.empty(room, np.uint32)
    parts = np.empty(part_count + 1, np.int64)
    origins = np.empty(2 * room if locate else 0, np.uint32)
    marks = np.empty(2 * _MARKS_SORTED, np.uint8)  # the rank and width of each in the current run
    at = size = count = 0
    last_block = 0 if characters or locate else len(utf8) - BLOCK - COPIED
    for part in range(part_count):
        parts[part] = count
        first, position, before, run, run_end = count, 0, SPACE, 0, -1
        if edges or characters:
            bounds[count] = size
            text[size], text[size + 1] = GAP, START
            size += 1 if characters else 2
            if locate:
                origins[2 * count] = origins[2 * count + 1] = 0
            count += 1
            first += 1
        while True:
            # Most text is ASCII. These two loops do for it what the rest does, with few branches.
            while _is_ascii(utf8[uint64(at)]) and at < last_block:
                at, size, count = _words_of_block(
                    utf8, at, before, rules, text, size, bounds, count
                )
                before = rules[uint64(_ASCII + utf8[uint64(at - 1)])] & KIND_MASK
            while _is_ascii(utf8[uint64(at)]) and not locate:
                entry = rules[uint64(_ASCII + utf8[uint64(at)])]
                kind = entry & KIND_MASK
                action = rules[uint64(before * KINDS + kind)]
                bounds[uint64(count)] = size
                text[uint64(size)] = GAP
                size += action >> 2
                text[uint64(size)] = entry >> 8
                size += action & _WRITE
                count += action >> 1 & 1
                before = kind
                at += 1

            point, at = decode(utf8, at)
            if point == 0:
                break
            place = table[table[point >> 8] + (point & 255)]
            entry = MORE
            while entry & MORE:
                entry = table[place]
                place += 1
                kind = entry & KIND_MASK
                action = rules[before * KINDS + kind]
                if kind < MARK:
                    before = EMOJI if kind == FLAG and before == FLAG else kind
                if action & _BEGIN:
                    bounds[count] = size
                    text[size] = GAP
                    size += action >> 2
                    if locate:
                        origins[2 * count] = position
                    count += 1
                if action & _WRITE:
                    character = entry >> CHARACTER_SHIFT ^ point
                    width = 1 + (character > 0x7F) + (character > 0x7FF) + (character > 0xFFFF)
                    rank, hole = entry >> RANK_SHIFT & RANK_MASK, size
                    if rank:
                        # Equivalent spellings may list their marks in another order.
                        run = run if run_end == size and run < _MARKS_SORTED else 0
                        hole = _make_hole(text, size, marks, run, rank, width)
                        run, run_end = run + 1, size + width
                    _encode(text, hole, character, width)
                    size += width
                    if locate:
                        origins[2 * count - 1] = position + 1
            position += 1

        if count == first:  # a part without tokens has no edges either
            if count > parts[part]:
                count -= 1
                size = bounds[count]
        elif before != SPACE if characters else edges:
            bounds[count] = size
            text[size], text[size + 1] = GAP, END
            size += 1 if characters else 2
            if locate:
                origins[2 * count] = origins[2 * count + 1] = position
            count += 1
    parts[part_count] = count
    bounds[count] = size
    return text[: size + PADDING], bounds[: count + 1], parts, origins[: 2 * count]


@inlined
def _is_ascii(byte: int) -> bool:
    """And not the NUL that ends a part."""
    return uint64(byte - 1) < uint64(127)


@inlined
def _words_of_block(
    utf8: Array,
    at: int,
    before: int,
    rules: Array,
    text: Array,
    size: int,
    bounds: Array,
    count: int,
) -> tuple[int, int, int]:
    """A token at a time, up to the block's end or its first other byte. Gives the new places."""
    one, others = uint64(1), ~bytes_within(utf8, at, 1, 127)
    inside = (others - one) & ~others
    letters = bytes_within(utf8, at, 97, 122) | bytes_within(utf8, at, 65, 90)  # a-z and A-Z
    letters = (letters | bytes_within(utf8, at, 48, 57) | bytes_within(utf8, at, 95, 95)) & inside
    marks = bytes_within(utf8, at, 33, 126) & ~letters & inside
    marks = marks if rules[SPACE * KINDS + PUNCTUATION] else uint64(0)
    firsts, lasts = letters & ~(letters << one) | marks, letters & ~(letters >> one) | marks
    shift, begins = (rules[_ASCII + 65] >> 8) - 65, not (before == LETTER and letters & one)
    while firsts:
        first = first_bit(firsts)
        length = first_bit(lasts) + 1 - first
        firsts, lasts = firsts & firsts - one, lasts & lasts - one
        bounds[uint64(count)], text[uint64(size)] = size, GAP
        size, count, begins = size + begins, count + begins, True
        copy_folded(utf8, at + first, text, size, shift)
        if length > COPIED:
            for done in range(COPIED, length, COPIED):
                copy_folded(utf8, at + first + done, text, size + done, shift)
        size += length
    return at + first_bit(others), size, count


@inlined
def decode(utf8: Array, at: int) -> tuple[int, int]:
    lead = utf8[at] + 0
    if lead < 0x80:
        return lead, at + 1
    width = 2 + (lead >= 0xE0) + (lead >= 0xF0)
    point = lead & 0x7F >> width
    for follower in range(at + 1, at + width):
        point = point << 6 | utf8[follower] & 0x3F
    return point, at + width


@inlined
def _encode(text: Array, at: int, character: int, width: int) -> None:
    for follower in range(at + width - 1, at, -1):
        text[follower] = 0x80 | character & 0x3F
        character >>= 6
    text[at] = character | 0xF00 >> width if width > 1 else character


@inlined
def _make_hole(text: Array, end: int, marks: Array, run: int, rank: int, width: int) -> int:
    """Move the marks of higher rank aside, and return where this one belongs."""
    hole = end
    while run and marks[2 * run - 2] > rank:
        marks[2 * run], marks[2 * run + 1] = marks[2 * run - 2], marks[2 * run - 1]
        hole -= marks[2 * run + 1]
        run -= 1
    marks[2 * run], marks[2 * run + 1] = rank, width
    for at in range(end - 1, hole - 1, -1):
        text[at + width] = text[at]
    return hole
