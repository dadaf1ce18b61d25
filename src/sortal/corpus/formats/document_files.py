"""Files that hold whole documents: plain text, a web page, a message or a mailbox."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from enum import IntEnum
from functools import partial
from itertools import chain, pairwise
from pathlib import Path

import polars as pl

from sortal.base import limits
from sortal.base.errors import InputError
from sortal.corpus.decoding import checked_encoding
from sortal.corpus.formats.text_file import (
    ending,
    opened,
    read_bytes,
    read_text,
    too_long,
    unpacked_name,
)
from sortal.corpus.messages import mbox
from sortal.corpus.names import UNSEEN
from sortal.corpus.table import Source, Table, name_places

MAILBOX_ENDINGS = (".mbox", ".mbx")
PAGE_ENDINGS = (".html", ".htm", ".xhtml")


class Kind(IntEnum):
    """In order of their columns: each kind's can hold the documents of those before it."""

    TEXT, PAGE, MESSAGE, MAILBOX = range(4)


# Each column's name, and the part of a document that it holds.
_MAIL = {name: name for name in ("subject", "from", "to", "date", "attachments", "body", *UNSEEN)}
_COLUMNS = {
    Kind.TEXT: {"text": "body"},
    Kind.PAGE: {"title": "subject", "body": "body", "markup": "markup"},
}

_Document = dict[str, str]


def kind_of(path: Path) -> Kind:
    with opened(path) as file:
        opening = _unwrapped(file.read(mbox.OPENING_BYTES), path)
    if mbox.starts_mailbox(opening):
        return Kind.MAILBOX
    if ending(path) in MAILBOX_ENDINGS:
        if opening and not (opening.startswith(b"From ") and b"\n" in opening):
            raise InputError(f'{path} is not an mbox file, whose first line starts with "From ".')
        return Kind.MAILBOX
    if mbox.starts_message(opening, surely=ending(path) == ".eml"):
        return Kind.MESSAGE
    is_page = opening[:100].lstrip().lower().startswith((b"<!doctype html", b"<html"))
    return Kind.PAGE if is_page or ending(path) in PAGE_ENDINGS else Kind.TEXT


def _unwrapped(data: bytes, path: Path) -> bytes:
    """Apple Mail puts a message's size above it, and a list of flags below."""
    if ending(path) == ".emlx" and (parts := data.partition(b"\n"))[0].strip().isdigit():
        return parts[2][: int(parts[0][:18])]
    return mbox.trimmed(data)


def mailbox_name(name: str) -> str:
    stem, dot, last = (name := unpacked_name(name)).rpartition(".")
    return stem if stem and f"{dot}{last}".lower() in (*MAILBOX_ENDINGS, ".txt") else name


def read_file(source: Source) -> Iterator[Table]:
    """A page, a message or a mailbox by itself."""
    name, kind = source.path.name, kind_of(source.path)
    if source.labelled and kind != Kind.MAILBOX:
        raise InputError(
            f"{source.path} is one document, without a label. Give a folder with a sub-folder "
            "or an mbox file for each label."
        )
    beside = replace(source, path=source.path.parent)
    return read_files(beside, {name: kind}, {name: [mailbox_name(name)]}, [])


def read_files(
    source: Source, kinds: Mapping[str, Kind], labels: Mapping[str, list[str]], notes: list[str]
) -> Iterator[Table]:
    """The documents of these files, which are named relative to the source."""
    columns = _COLUMNS.get(max(kinds.values(), default=Kind.TEXT), _MAIL)
    batch: list[tuple[str, str, _Document]] = []
    size, garbled = 0, []

    def table() -> Table:
        places = file_places([place for place, _, _ in batch])
        cells = {name: [row[2].get(part, "") for row in batch] for name, part in columns.items()}
        frame = pl.DataFrame(cells, dict.fromkeys(cells, pl.String))
        frame.insert_column(0, places.alias("id"))
        if source.labelled:
            given = [list(map(printable_name, labels[name])) for _, name, _ in batch]
            frame = frame.with_columns(label=pl.Series(given, dtype=pl.List(str)))
        unlearned = ("date", "attachments") if columns is _MAIL else UNSEEN
        fields = tuple(name for name in columns if name not in unlearned)
        return Table(frame, places, tuple(notes), fields=fields)

    for name, kind in kinds.items():
        for mark, document in documents_in(replace(source, path=source.path / name), kind):
            if size >= source.batch_bytes:
                yield table()
                batch, size, notes = [], 0, []
            batch.append((name + mark, name, document))
            size += sum(map(len, document.values()))
            if kind != Kind.TEXT and any(
                "\ufffd" in text for part, text in document.items() if part not in UNSEEN
            ):
                garbled.append(name + mark)
    if garbled:
        notes.append(
            f"Some bytes of {name_places(file_places(garbled))} fit no encoding that is named, "
            "and read as \ufffd. --encoding names one for the files that do not."
        )
    if batch:
        yield table()


def documents_in(source: Source, kind: Kind) -> Iterator[tuple[str, _Document]]:
    """Each document, and what tells it from others in the same file."""
    if kind == Kind.TEXT:
        yield "", {"body": read_text(source, limits.DOCUMENT_CHARACTERS)}
        return
    from sortal.corpus.messages.mail import parse_message
    from sortal.corpus.messages.page import declared_codec, parse_page, tags_of

    encoding = checked_encoding(source.encoding)
    if kind == Kind.PAGE:
        codec = declared_codec(data := read_bytes(source.path))
        title, body = parse_page(
            page := data.decode(codec, "replace") if codec else read_text(source)
        )
        yield "", {"subject": title, "body": body, "markup": tags_of(page)}
    elif kind == Kind.MESSAGE:
        yield "", parse_message(_unwrapped(read_bytes(source.path), source.path), encoding)
    else:
        with opened(source.path) as file:
            lines = iter(partial(file.readline, limits.RECORD_SIZE + 1), b"")
            messages = mbox.split_mailbox(lines, partial(too_long, source.path, "a message"))
            for number, (message, later) in enumerate(pairwise(chain(messages, [b""])), 1):
                is_numbered = number > 1 or later or ending(source.path) in MAILBOX_ENDINGS
                yield f"#{number}" * bool(is_numbered), parse_message(message, encoding)


def file_places(names: list[str]) -> pl.Series:
    return pl.Series("file", list(map(printable_name, names)), dtype=pl.String)


def printable_name(name: str) -> str:
    """File names need not be UTF-8, but Polars' strings must."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")
