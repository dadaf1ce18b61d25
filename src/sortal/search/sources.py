"""DATA as files that can each be read again by itself, once its stamp has changed."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from sortal.base.errors import InputError, warn
from sortal.base.files import is_url
from sortal.corpus.documents import as_documents
from sortal.corpus.formats.document_files import (
    PAGE_ENDINGS,
    Kind,
    documents_in,
    kind_of,
    printable_name,
)
from sortal.corpus.formats.folder import list_folder
from sortal.corpus.formats.text_file import FOREIGN, ending, naming_faults
from sortal.corpus.reader import Reader
from sortal.corpus.reading import batches_of
from sortal.corpus.shards import Shard
from sortal.corpus.table import Source
from sortal.search.index_file import stamp_of
from sortal.search.shelf import parts_of

_MARKDOWN = (".md", ".markdown")
_HEADING = re.compile(r"(?:\s*#+ |---\r?\n(?:(?!---).*\n)*?title:)(.+)")  # or front matter
# Such a file is one document even outside a folder, where plain text is a document a line.
_WHOLE = (*_MARKDOWN, ".rst", ".org", ".eml", *PAGE_ENDINGS)
_PARTS = ("subject", "from", "to", "body")  # which stand for a shelf's fields


class Contents(NamedTuple):
    names: list[Any]
    parts: list[str]  # a shelf's fields, of one document after the other

    def titled(self) -> Iterator[tuple[Any, str, str]]:
        """Each document's name, title and text."""
        step = len(_PARTS)
        return zip(self.names, self.parts[::step], self.parts[step - 1 :: step], strict=True)


class Origin(NamedTuple):
    name: str
    path: Path
    stamp: str
    read: Callable[[], Contents | None]  # None if it was skipped


def origins_of(reader: Reader, whole_texts: bool = False) -> Iterator[Origin]:
    """With `whole_texts`, a .txt file is one document too."""
    source, shards, whole = reader.source, reader.shards, _WHOLE + (".txt",) * whole_texts
    is_local = not is_url(reader.data)
    if is_local and source.path.is_dir() and not shards[0].name:
        names, _, notes = list_folder(source)
        warn(*notes)
        files = {name: source.path / name for name in names}
    elif is_local and all(ending(shard.address) in whole for shard in shards):
        files = {own.name or source.path.name: Path(own.address) for own in shards}
    else:
        if len(shards) > 1:  # the first names the columns, even if it need not be read again
            assert reader.found
        for shard in shards:
            stamp = stamp_of(Path(shard.address)) if is_local else f"{shard.size} {shard.stamp}"
            yield Origin(shard.name, Path(shard.address), stamp, partial(_rows_in, reader, shard))
        return
    if reader.wanted.names:
        raise InputError(f"--text and --id name columns, and {source.path} holds whole documents.")
    for name, path in files.items():
        name = printable_name(name)
        yield Origin(
            name, path, stamp_of(path), partial(_or_skipped, replace(source, path=path), name)
        )


def whole_file(source: Source, name: str = "") -> Contents:
    """A note, a page, a message or the messages of a mailbox."""
    with naming_faults(source.path):
        if (kind := kind_of(source.path)) == Kind.TEXT and ending(source.path) in FOREIGN:
            raise InputError(f"{source.path} is not text, mail or HTML.")
        found = list(documents_in(source, kind))
    if kind == Kind.TEXT and ending(source.path) in _MARKDOWN:
        heading = _HEADING.match((note := found[0][1])["body"][:2000])
        note["subject"] = heading[1].strip("\"' \r") if heading else ""
    parts = [document.get(part, "") for _, document in found for part in _PARTS]
    return Contents([name + mark for mark, _ in found], parts)


def _or_skipped(source: Source, name: str) -> Contents | None:
    """One stray file among thousands of notes is no reason to index none."""
    try:
        return whole_file(source, name)
    except InputError as error:
        warn(f"Skipped {name}. {error}")
        return None


def _rows_in(reader: Reader, shard: Shard) -> Contents:
    contents = Contents([], [])
    for corpus in batches_of(reader, [shard]):
        warn(*corpus.notes)
        ids = corpus.id_series
        ids = ids if ids.dtype.is_integer() else ids.cast(pl.String)
        contents.names.extend(ids.to_list() if corpus.id_column else [None] * len(corpus))
        contents.parts.extend(parts_of(as_documents(corpus.fields)))
    return contents
