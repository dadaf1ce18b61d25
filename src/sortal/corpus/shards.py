"""The files that DATA stands for: itself, a glob's matches, or a folder's tables."""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path, PurePath, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from urllib.parse import unquote

from sortal.base.errors import InputError
from sortal.base.files import StrPath, filesystem_of, is_url
from sortal.corpus.formats.text_file import ending
from sortal.corpus.formats.walk import split_names, walk

_TABLES = (".csv", ".tsv", ".jsonl", ".ndjson", ".parquet", ".pq")
_ABOUT = re.compile(
    r"(.*/)?([_.].*|(readme|licen[cs]e|dataset_infos?)(\.\w+)?|.*\.(md5|sha\d*|crc))", re.IGNORECASE
)
_DRAFT = re.compile(r"(.*/)?(\..*|_[^/]*/.*)")  # as in Spark's _temporary/
_WILD = re.compile(r"[*?[]")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


class Shard(NamedTuple):
    address: str  # a path or a URL
    name: str  # within DATA. Empty if it is DATA itself
    size: int
    stamp: str  # which changes when the file does

    @property
    def partition(self) -> dict[str, str | None]:
        """The columns that Spark and Hive move into folders' names, as in label=spam/.

        Of the folders above DATA, only an unbroken run of such names is part of the data set.
        """
        parts, depth = PurePath(self.address).parts, len(PurePath(self.name).parts) or 1
        above = list(takewhile(lambda part: "=" in part, reversed(parts[:-depth])))
        pairs = (part.partition("=") for part in parts[-depth - len(above) : -1])
        return {k: None if v == _NO_VALUE else unquote(v) for k, sign, v in pairs if sign and k}

    def from_anywhere(self) -> "Shard":
        """For a worker, which has another working folder."""
        if is_url(self.address):
            return self
        return self._replace(address=str(Path(self.address).absolute()))

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        if not is_url(self.address):
            yield Path(self.address)
            return
        filesystem, place = filesystem_of(self.address)
        with TemporaryDirectory(prefix="sortal-") as folder:
            copy = Path(folder, PurePosixPath(place).name)
            try:
                filesystem.get_file(place, str(copy))
                yield copy
            except OSError as error:
                raise InputError(f"Cannot read {self.address}: {error}.") from error
            except InputError as error:
                raise type(error)(str(error).replace(str(copy), self.address)) from None


def find_shards(data: StrPath, labelled: bool) -> tuple[list[Shard], list[str]]:
    """In the order of their names, where 2 comes before 10, and notes on what was left out."""
    place = os.fspath(data) if is_url(data) else str(Path(data).expanduser())
    try:
        shards, is_folder = _remote(place) if is_url(place) else _local(place)
    except OSError as error:
        raise InputError(f"Cannot read {data}: {error.strerror or error}.") from error
    if not shards:
        raise InputError(f"No file matches {data}.")
    shards.sort(key=lambda shard: _natural(shard.name))
    if not is_folder:
        return shards, []
    tables = [shard for shard in shards if _is_table(shard.name)]
    others = [s.name for s in shards if not _is_table(s.name) and _is_data(s.name)]
    if not tables:
        raise InputError(f"{data} holds no CSV, JSON Lines or Parquet file.")
    parts = {re.split(r"[-_.]\d|[./]", shard.name)[0] for shard in tables}
    if labelled and (split := split_names(parts)):
        raise InputError(
            f"{data} holds both training and test documents. Name one part, such as "
            f"'{place.rstrip('/')}/{split[0]}*'."
        )
    return tables, [f"Skipped {name}: not a table." for name in others[:5]]


def _natural(name: str) -> list[Any]:
    return [int(run) if n % 2 else run for n, run in enumerate(re.split(r"([0-9]+)", name))]


def _is_table(name: str) -> bool:
    # Spark's JSON Lines end in .json, as a single document does.
    is_part = ending(name) == ".json" and PurePosixPath(name).name.startswith("part")
    return (is_part or ending(name) in _TABLES) and not _DRAFT.fullmatch(name)


def _is_data(name: str) -> bool:
    return _is_table(name) or not _ABOUT.fullmatch(name)


def _local(place: str) -> tuple[list[Shard], bool]:
    def shard(path: Path, name: str) -> Shard:
        status = path.stat()
        return Shard(str(path), name, status.st_size, str(status.st_mtime_ns))

    path = Path(place)
    if not path.exists() and _WILD.search(place):
        matches = map(Path, glob.glob(place, recursive=True))  # noqa: PTH207 - it may be absolute
        root = Path(_fixed_part(path.as_posix()))
        files = ((own, own.relative_to(root).as_posix()) for own in matches if own.is_file())
        return [shard(own, name) for own, name in files if _is_data(name)], False
    if not path.is_dir():
        return [shard(path, "")], False
    names = list(walk(path))
    if 2 * sum(map(_is_table, names)) > sum(map(_is_data, names)):
        return [shard(path / name, name) for name in names], True
    size = sum(own.stat().st_size for name in names if (own := path / name).exists())
    return [Shard(place, "", size, f"{len(names)} {path.stat().st_mtime_ns}")], False


def _remote(url: str) -> tuple[list[Shard], bool]:
    filesystem, place = filesystem_of(url)
    if is_folder := not _WILD.search(place) and filesystem.isdir(place):
        found, root = filesystem.find(place, detail=True), place
    elif _WILD.search(place):
        found, root = filesystem.glob(place, detail=True), _fixed_part(place)
    else:
        found, root = {place: filesystem.info(place)}, place
    return [
        Shard(
            filesystem.unstrip_protocol(path),
            path.removeprefix(root).lstrip("/"),
            about["size"] or 0,
            str([about.get(key) for key in ("ETag", "etag", "mtime", "LastModified")]),
        )
        for path, about in found.items()
        if about["type"] == "file" and (path == place or _is_data(path.removeprefix(root)))
    ], is_folder


def _fixed_part(pattern: str) -> str:
    head, slash, _ = _WILD.split(pattern)[0].rpartition("/")
    return head or slash
