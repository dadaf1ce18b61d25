"""A search index in the container that models use. docs/model-file.md gives the format."""

import json
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sortal.base import container
from sortal.base.files import StrPath
from sortal.base.sections import Sections, as_annotated, require, rows_as_sections
from sortal.index.counting import Counts
from sortal.index.index import Block
from sortal.index.stored import (
    block_description,
    block_sections,
    restored_block,
    restored_spans,
    span_sections,
)
from sortal.index.terms import Terms
from sortal.index.weighting import Weigher, Weighting
from sortal.search.shelf import FIELDS, File, Shelf

KIND = container.Kind("search index", "sortal search index")


class Provenance(NamedTuple):
    """Where the documents were read from, and how."""

    place: str = ""
    options: str = ""
    files: tuple[File, ...] = ()

    def rows_by_file(self) -> dict[tuple[str, str], range]:
        """By each file's name and stamp."""
        bounds = pairwise(accumulate((file.documents for file in self.files), initial=0))
        return {(f.name, f.stamp): range(*own) for f, own in zip(self.files, bounds, strict=True)}


def stamp_of(path: Path) -> str:
    """It changes when the file does, and is empty if there is none."""
    try:
        status = path.stat()
    except OSError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def save_index(path: StrPath, shelf: Shelf, provenance: Provenance) -> None:
    matrix, vocabulary = shelf.counts
    block = Block("words", shelf.terms, vocabulary, Weigher.fit(Weighting(), matrix, None))
    lists = {"ids": shelf.names, "files": provenance.files}  # too long for a header
    sections = (
        block_sections(block)
        | rows_as_sections("counts", matrix, counts=True)
        | span_sections("texts", shelf.parts)
        | {name: np.frombuffer(json.dumps(own).encode(), np.uint8) for name, own in lists.items()}
    )
    description = {
        "kind": KIND.name,
        "block": block_description(block),
        "place": provenance.place,
        "options": provenance.options,
    }
    container.write(path, container.Contents(description, sections), private=True)


def load_index(path: StrPath, threads: int | None) -> tuple[Shelf, Provenance]:
    return container.read(path, _taken_up, KIND, threads)


def _taken_up(opened: container.Opened) -> tuple[Shelf, Provenance]:
    description, sections = opened.description, Sections(opened.sections)
    block = restored_block(description["block"], sections, None)
    terms = Terms(stop_words=block.terms.stop_words, stem=block.terms.stem)
    names, listed = (_list(sections, name) for name in ("ids", "files"))
    require(set(map(type, names)) <= {str, int, type(None)}, "ids")
    files = tuple(File(str(a), str(b), as_annotated(c, int, "files")) for a, b, c in listed)
    require(not files or sum(file.documents for file in files) == len(names), "files")
    matrix = sections.rows("counts", len(names), len(block.vocabulary), counts=True)
    require(len(names) > 0 and bool(matrix.column_counts().all()), "counts")
    parts = restored_spans("texts", sections, len(names) * len(FIELDS))
    provenance = Provenance(str(description["place"]), str(description["options"]), files)
    return Shelf(terms, names, parts, Counts(matrix, block.vocabulary)), provenance


def _list(sections: Sections, name: str) -> list[Any]:
    values: list[Any] = json.loads(sections.array(name, "uint8", None).tobytes())
    require(isinstance(values, list), name)
    return values
