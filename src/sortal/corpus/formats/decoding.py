"""Bytes to text, in the one encoding that the user named. Nothing is guessed."""

import codecs
import gzip
import re
from collections.abc import Iterator
from itertools import chain, islice, pairwise

from sortal.base.errors import InputError, OptionError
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
    encoding = source.encoding or "UTF-8"
    try:
        "".encode(encoding)
    except (LookupError, UnicodeError):
        raise OptionError(f"--encoding {encoding} is unknown. Try cp1252 or utf-16.") from None
    decoder = codecs.getincrementaldecoder(encoding)()
    opener = gzip.open if source.path.suffix.lower() == ".gz" else open
    line, at_start = 1, True
    with opener(source.path, "rb") as file:
        try:
            while data := file.read(size):
                text = decoder.decode(data)
                if at_start:
                    text, at_start = text.removeprefix("\ufeff"), False
                    # UTF-16 without a byte-order mark decodes as UTF-8, with NUL between letters.
                    if text.count("\0", 0, 64) > len(text[:64]) / 4:
                        raise UnicodeError
                yield text
                line += text.count("\n")
            yield decoder.decode(b"", final=True)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object[: error.start].count(b"\n")
            raise InputError(
                f"{source.path}, line {line}, is not {encoding} text. Name the file's encoding "
                "with --encoding, such as cp1252 or utf-16, or save it as UTF-8."
            ) from None
