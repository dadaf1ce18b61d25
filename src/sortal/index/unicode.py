"""What the scanner knows of each code point: its kind, and its normal form.

The tables ship with Sortal, so a model splits text alike under every Python version. A table is
one array. `table[table[point >> 8] + (point & 255)]` is where the point's entries begin, one entry
for each character of its normal form.
"""

from functools import cache
from importlib import resources

import numpy as np

from sortal.base.arrays import Array

SPACE = 0
LETTER = 1  # digits and the underscore too
UNSPACED = 2  # a letter of a script that puts no spaces between words
EMOJI = 3
FLAG = 4  # half of a flag emoji
PUNCTUATION = 5
MARK = 6  # part of the character before it
IGNORED = 7  # soft hyphens, joiners and other invisible hints
KINDS = 8

# The bits of an entry. The character is stored XOR the code point, so that most entries are shared.
KIND_MASK = KINDS - 1
MORE = 1 << 3  # another entry follows
RANK_SHIFT, RANK_MASK = 4, 63  # marks are put in order of rank; rank 0 never moves
CHARACTER_SHIFT = 10

# No character's normal form takes more than this many times its bytes, with spaces between tokens.
GROWTH = 13


@cache
def table(lowercase: bool) -> Array:
    with resources.files(__package__).joinpath("unicode.npz").open("rb") as file:
        entries: Array = np.load(file)["folded" if lowercase else "cased"]
    return entries
