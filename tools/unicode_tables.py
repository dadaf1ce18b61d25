"""Write src/sortal/index/unicode.npz. New tables change terms, so they need a new model format."""

from pathlib import Path

import numpy as np
import regex
import unicodedata2 as unicodedata

from sortal.index import unicode

POINTS = 0x110000
UNSPACED_SCRIPTS = "Han Hiragana Katakana Bopomofo Yi Thai Lao Khmer Myanmar Tibetan Tai_Tham"
KIND_PATTERNS = {
    unicode.SPACE: r"[\p{Z}\p{Cc}\p{Cs}\u200b\ufffd]",
    unicode.IGNORED: r"[\p{Cf}\p{Default_Ignorable_Code_Point}]",
    unicode.FLAG: r"\p{Regional_Indicator}",
    unicode.EMOJI: r"[\p{Extended_Pictographic}\p{Emoji_Modifier}]",
    # A Hangul syllable decomposes into a consonant and the letters that complete it.
    unicode.MARK: r"[\p{M}\p{Hangul_Syllable_Type=V}\p{Hangul_Syllable_Type=T}]",
    unicode.PUNCTUATION: r"(?!_)[\p{P}\p{S}]",
    unicode.UNSPACED: "[ー{}]".format("".join(rf"\p{{{s}}}" for s in UNSPACED_SCRIPTS.split())),
    unicode.LETTER: r"(?s:.)",
}
KINDS = list(KIND_PATTERNS)
ANY_KIND = regex.compile("|".join(f"({pattern})" for pattern in KIND_PATTERNS.values()))
STRAIGHT_QUOTES = str.maketrans("‘’ʼ“”„", "'''\"\"\"")
RANKS = sorted({unicodedata.combining(chr(point)) for point in range(POINTS)})


def kind(character: str) -> int:
    return KINDS[ANY_KIND.match(character).lastindex - 1]


def normal_form(character: str, lowercase: bool) -> str:
    """Compatibility decomposition and case folding. Emoji stay whole: ™ is not the word "tm"."""
    if kind(character) == unicode.EMOJI:
        return character
    text = unicodedata.normalize("NFKD", character)
    if lowercase:
        text = unicodedata.normalize("NFKD", text.casefold())
    text = text.translate(STRAIGHT_QUOTES)
    return "".join(" " if kind(each) == unicode.SPACE else each for each in text)


def entries(point: int, lowercase: bool) -> tuple[int, ...]:
    text = normal_form(chr(point), lowercase)
    tokens = 1 + sum(kind(each) not in (unicode.LETTER, unicode.MARK) for each in text[1:])
    size = len(chr(point).encode(errors="surrogatepass"))
    assert len(text.encode()) + tokens <= unicode.GROWTH * size, hex(point)
    return tuple(
        kind(each)
        | (unicode.MORE if at + 1 < len(text) else 0)
        | RANKS.index(unicodedata.combining(each)) << unicode.RANK_SHIFT
        | (ord(each) ^ point) << unicode.CHARACTER_SHIFT
        for at, each in enumerate(text)
    )


def build(lowercase: bool) -> np.ndarray:
    table = [0] * (POINTS >> 8)
    places: dict[tuple[int, ...], int] = {}

    def place(run: tuple[int, ...]) -> int:
        if run not in places:
            places[run] = len(table)
            table.extend(run)
        return places[run]

    for page in range(POINTS >> 8):
        points = range(page << 8, (page + 1) << 8)
        table[page] = place(tuple(place(entries(point, lowercase)) for point in points))
    return np.array(table, np.int32)


if __name__ == "__main__":
    assert len(RANKS) <= unicode.RANK_MASK
    target = Path(unicode.__file__).with_suffix(".npz")
    np.savez_compressed(target, folded=build(True), cased=build(False))
    print(f"Unicode {unicodedata.unidata_version}: {target.stat().st_size:,} bytes")
