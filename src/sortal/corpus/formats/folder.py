"""Files of documents, labelled by their sub-folder, their mailbox or a list in cats.txt."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from sortal.base.errors import InputError, NoLabelsError
from sortal.corpus.formats.document_files import (
    Kind,
    file_places,
    kind_of,
    mailbox_name,
    read_files,
)
from sortal.corpus.formats.text_file import read_text
from sortal.corpus.formats.walk import MAILDIR_PARTS, is_maildir, not_documents, split_names, walk
from sortal.corpus.table import Source, Table, name_places

CATEGORIES_FILE = "cats.txt"
_THUNDERBIRD_FOLDER = ".sbd"

_Labels = dict[str, list[str]]


class Listing(NamedTuple):
    names: list[str]  # of the files that hold documents
    labels: _Labels  # as cats.txt gives them
    notes: list[str]


def list_folder(source: Source) -> Listing:
    names = list(walk(source.path))
    others = not_documents(source.path, names)
    skips = [f"{name_places(file_places(files))}: {reason}" for reason, files in others.items()]
    skipped = set[str]().union(*others.values())
    names = [name for name in names if name not in skipped]
    if skips and not names:
        raise InputError(f"{source.path} holds no documents, only {skips[0]}.")
    labels, notes = _listed_labels(source, names)
    if labels and CATEGORIES_FILE in names:
        names.remove(CATEGORIES_FILE)
    return Listing(names, labels, notes + [f"Skipped {skip}." for skip in skips])


def read_folder(source: Source) -> Iterator[Table]:
    names, labels, notes = list_folder(source)
    kinds = {name: kind_of(source.path / name) for name in names}
    if source.labelled and names:
        _refuse_splits(source.path, names, is_listed=bool(labels))
        reason = f"not in {CATEGORIES_FILE}" if labels else "not in a label's folder"
        labels = labels or _labels_by_place(source.path, kinds)
        if not labels:
            raise NoLabelsError(
                f"{source.path} has no labels. Put each label's files in a sub-folder, "
                f"or list file names and their labels in {CATEGORIES_FILE}."
            )
        if loose := [name for name in names if name not in labels]:
            notes.append(f"Skipped {name_places(file_places(loose))}: {reason}.")
        kinds = {name: kinds[name] for name in labels}
    return read_files(source, kinds, labels, notes)


def _labels_by_place(folder: Path, kinds: dict[str, Kind]) -> _Labels:
    """The folder may be a mailbox itself: a Maildir, or Apple Mail's, which holds a file `mbox`."""
    own = MAILDIR_PARTS if is_maildir(folder) else ("mbox",) if "mbox" in kinds else ()
    alone = all(name.partition("/")[0] in own for name in kinds)
    inbox = mailbox_name(folder.resolve().name.removeprefix(".")) if alone else "INBOX"

    def label(name: str) -> str:
        first, *rest = parts = name.split("/")
        if hidden := [part for part in parts if part.startswith(".")]:  # a Maildir's sub-folder
            return hidden[-1][1:]
        if first.endswith(_THUNDERBIRD_FOLDER) and rest:
            above = list(takewhile(lambda part: part.endswith(_THUNDERBIRD_FOLDER), parts))
            return "/".join(p.removesuffix(_THUNDERBIRD_FOLDER) for p in parts[: len(above) + 1])
        if rest or kinds[name] == Kind.MAILBOX:
            return inbox if first in own else mailbox_name(first)
        return ""

    return {name: [given] for name in kinds if (given := label(name))}


def _listed_labels(source: Source, names: list[str]) -> tuple[_Labels, list[str]]:
    """Each file's labels, from a cats.txt in the folder or its parent that lists any of them."""
    folder = Path(os.path.abspath(source.path))  # noqa: PTH100 - a link keeps its own name
    for home in (folder, folder.parent) if source.labelled else (folder,):
        if not (home / CATEGORIES_FILE).is_file():
            continue
        entries = _entries(replace(source, path=home / CATEGORIES_FILE))
        # A file may be listed with its folder or without.
        keys = {
            name: key
            for name in names
            for key in (name.rpartition("/")[2], name, f"{folder.name}/{name}")
            if key in entries
        }
        if keys:
            used = set(keys.values())
            ours = [key for key in entries if home == folder or key.startswith(f"{folder.name}/")]
            absent = [key for key in ours if key not in used and source.labelled]
            notes = [f"{CATEGORIES_FILE} lists the missing {name_places(file_places(absent))}."]
            return {name: entries[key] for name, key in keys.items()}, notes if absent else []
    return {}, []


def _entries(source: Source) -> _Labels:
    entries: _Labels = {}
    for name, *labels in filter(None, map(str.split, read_text(source).splitlines())):
        entries.setdefault(name.replace("\\", "/").removeprefix("./"), []).extend(labels)
    return entries


def _refuse_splits(folder: Path, names: list[str], is_listed: bool) -> None:
    """Refuse a folder that holds training and test sets, rather than mix them."""
    subfolders = sorted({name.partition("/")[0] for name in names if "/" in name})
    # Among many labels, `training` and `testing` may be just two more.
    are_labels = len(subfolders) > 4 and all(name.count("/") < 2 for name in names)
    if (split := split_names(subfolders)) and (is_listed or not are_labels):
        raise InputError(
            f"{folder} holds both training and test documents. "
            f"Name one part: {folder / split[0]} or {folder / split[1]}."
        )
