"""A document a file, labelled by the sub-folder that it is in or by a list in cats.txt."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from sortal.base.errors import InputError
from sortal.corpus.formats.text_file import read_text
from sortal.corpus.table import Source, Table, name_places

CATEGORIES_FILE = "cats.txt"
_CLUTTER = ("thumbs.db", "desktop.ini", "__macosx")
_TRAINING = re.compile(r"(.*[-_])?train(ing)?", re.IGNORECASE)
_TEST = re.compile(r"(.*[-_])?test(ing)?", re.IGNORECASE)

_Labels = dict[str, list[str]]


def read_folder(source: Source) -> Iterator[Table]:
    names = list(_walk(source.path))
    labels, notes = _listed_labels(source, names)
    if labels and CATEGORIES_FILE in names:
        names.remove(CATEGORIES_FILE)
    if source.labelled and names:
        _refuse_splits(source.path, names, is_listed=bool(labels))
        reason = f"not in {CATEGORIES_FILE}" if labels else "not in a label's folder"
        labels = labels or {name: name.split("/")[:1] for name in names if "/" in name}
        if not labels:
            raise InputError(
                f"{source.path} has no labels. Put each label's files in a sub-folder, "
                f"or list file names and their labels in {CATEGORIES_FILE}."
            )
        if skipped := [name for name in names if name not in labels]:
            notes.append(f"Skipped {name_places(_places(skipped))}: {reason}.")
        names = list(labels)
    for texts in _batches(source, names):
        places = _places(list(texts))
        columns = {"id": places, "text": pl.Series(list(texts.values()), dtype=pl.String)}
        if source.labelled:
            columns["label"] = pl.Series([_printable(labels[n]) for n in texts], dtype=pl.List(str))
        yield Table(pl.DataFrame(columns), places, tuple(notes), fixed_columns=True)
        notes = []


def _walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[str]:
    """The names of the files below `folder`, relative to it and in order."""
    if (real := folder.resolve()) in above:  # a link back up
        return
    with os.scandir(folder) as entries:
        shown = [e for e in entries if e.name[0] != "." and e.name.lower() not in _CLUTTER]
    for entry in sorted(shown, key=lambda entry: entry.name):
        if entry.is_dir():
            below = _walk(Path(entry.path), (*above, real))
            yield from (f"{entry.name}/{name}" for name in below)
        elif entry.is_file() or entry.is_symlink():
            yield entry.name


def _batches(source: Source, names: list[str]) -> Iterator[dict[str, str]]:
    texts, size = {}, 0
    for name in names:
        texts[name] = read_text(replace(source, path=source.path / name))
        size += len(texts[name])
        if size >= source.batch_bytes:
            yield texts
            texts, size = {}, 0
    if texts:
        yield texts


def _places(names: list[str]) -> pl.Series:
    return pl.Series("file", _printable(names), dtype=pl.String)


def _printable(names: list[str]) -> list[str]:
    """File names need not be UTF-8, but Polars' strings must."""
    return [os.fsencode(name).decode(errors="backslashreplace") for name in names]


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
            notes = [f"{CATEGORIES_FILE} lists the missing {name_places(_places(absent))}."]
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
    training = list(filter(_TRAINING.fullmatch, subfolders))
    test = list(filter(_TEST.fullmatch, subfolders))
    # Among many labels, `training` and `testing` may be just two more.
    are_labels = len(subfolders) > 4 and all(name.count("/") < 2 for name in names)
    if training and test and (is_listed or not are_labels):
        raise InputError(
            f"{folder} holds both training and test documents. "
            f"Name one part: {folder / training[0]} or {folder / test[0]}."
        )
