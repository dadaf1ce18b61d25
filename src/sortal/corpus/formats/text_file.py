"""A text file, plain or compressed, whole or in blocks of lines."""

import gzip
import re
from collections.abc import Iterator
from itertools import chain, islice, pairwise

from sortal.corpus.decoding import decoded
from sortal.corpus.table import Source

_OPENING_BYTES = 1 << 16
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_LINE_END = re.compile(r"\r*\n|\r")


def read_blocks(source: Source, size: int | None = None) -> Iterator[str]:
    """Yield a file's text in blocks of whole lines, without its byte-order mark."""
    rest, ends_in_return = "", None
    pieces = filter(None, _decoded(source, size or source.batch_bytes))
    for text, following in pairwise(chain(pieces, [""])):
        if ends_in_return is None and (end := _LINE_END.search(text.rstrip("\r"))):
            ends_in_return = end[0] == "\r"
        if ends_in_return:  # Excel for the Mac ends lines so. Elsewhere a lone return is text.
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        if not following and not text.endswith("\n"):
            text += "\n"
        if cut := text.rfind("\n") + 1:
            yield rest + text[:cut]
            rest = ""
        rest += text[cut:]


def read_text(source: Source) -> str:
    return "".join(_decoded(source, source.batch_bytes))


def lines_of(text: str) -> Iterator[str]:
    """Lazily yield lines with their ends. Unlike `str.splitlines`, only a line feed ends one."""
    return (line[0] for line in _LINE.finditer(text))


def opening_lines(source: Source) -> list[str]:
    """The first lines that are not blank, from which to tell the format."""
    blocks = islice(read_blocks(source, _OPENING_BYTES), 2)
    return list(islice(filter(str.strip, lines_of("".join(blocks))), 50))


def _decoded(source: Source, size: int) -> Iterator[str]:
    with (gzip.open if source.path.suffix.lower() == ".gz" else open)(source.path, "rb") as file:
        yield from decoded(file, source.path, source.encoding, size)
