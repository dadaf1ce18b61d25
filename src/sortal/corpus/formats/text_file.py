"""A text file, plain or compressed, whole or in blocks of lines."""

import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from io import BufferedReader
from itertools import chain, islice, pairwise
from pathlib import Path

from sortal.base import limits
from sortal.base.errors import InputError
from sortal.corpus.decoding import decoded
from sortal.corpus.table import Source

# Read as text, these would give nonsense or a misleading complaint about their encoding.
FOREIGN = (
    *(".zip", ".tar", ".tgz", ".7z", ".sortal", ".msg", ".pst"),
    *(".pdf", ".doc", ".docx", ".odt", ".ppt", ".pptx", ".xls", ".xlsx", ".parquet"),
    *(".png", ".jpg", ".jpeg", ".gif", ".webp", ".ico", ".bmp", ".tif", ".mp3", ".mp4", ".wav"),
)

_ZSTANDARD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
_UNPACKERS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": _ZSTANDARD}
_PACKED = re.compile(f"({'|'.join(map(re.escape, _UNPACKERS))})$", re.IGNORECASE)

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
        if len(rest) > limits.RECORD_SIZE:
            raise too_long(source.path, "a line")


def read_text(source: Source, limit: int | None = None) -> str:
    """`limit` is that of a document, in characters."""
    pieces, size = [], 0
    for piece in _decoded(source, source.batch_bytes):
        pieces.append(piece)
        if limit and (size := size + len(piece)) > limit:
            raise too_long(source.path, "a text", limit)
    return "".join(pieces)


def read_bytes(path: Path) -> bytes:
    with opened(path) as file:
        data = file.read(limits.RECORD_SIZE + 1)
    if len(data) > limits.RECORD_SIZE:
        raise too_long(path, "a document")
    return data


def too_long(path: Path, what: str, limit: int | None = None) -> InputError:
    return InputError(
        f"{path} has {what} of over {limit or limits.RECORD_SIZE:,} characters, the limit. "
        "Split it or cut it short."
    )


def ending(path: Path | str) -> str:
    """In lower case, and before that of its compression."""
    name = unpacked_name(path if isinstance(path, str) else path.name).lower()
    return name[name.rfind(".") :] if "." in name else ""


def unpacked_name(name: str) -> str:
    return _PACKED.sub("", name)


@contextmanager
def opened(path: Path) -> Iterator[BufferedReader]:
    name = _UNPACKERS.get(path.suffix.lower())
    module = import_module(name or "io")
    damage = tuple(getattr(module, n) for n in ("LZMAError", "ZstdError") if hasattr(module, n))
    try:
        with module.open(path, "rb") as file:
            yield file
    except damage as error:
        raise OSError(0, str(error), path) from error


@contextmanager
def naming_faults(path: Path) -> Iterator[None]:
    """Of the disk, or of a compressed file that is damaged."""
    try:
        yield
    except (OSError, EOFError, zlib.error) as error:
        at_fault = getattr(error, "filename", None) or path
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {at_fault}: {reason}.") from error


def lines_of(text: str) -> Iterator[str]:
    """Lazily yield lines with their ends. Unlike `str.splitlines`, only a line feed ends one."""
    return (line[0] for line in _LINE.finditer(text))


def opening_lines(source: Source) -> list[str]:
    """The first lines that are not blank, from which to tell the format."""
    blocks = islice(read_blocks(source, _OPENING_BYTES), 2)
    return list(islice(filter(str.strip, lines_of("".join(blocks))), 50))


def _decoded(source: Source, size: int) -> Iterator[str]:
    with opened(source.path) as file:
        yield from decoded(file, source.path, source.encoding, size)
