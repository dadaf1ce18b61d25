"""Writes that leave either the old file or the new one, whole."""

import errno
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from sortal.base.errors import InputError, SortalError
from sortal.base.extras import require_extra

StrPath = str | os.PathLike[str]


def is_url(path: StrPath) -> bool:
    return bool(re.match(r"[\w+:]{2,}://", os.fspath(path)))


def local_path(path: StrPath) -> Path | None:
    """None for a URL, unless that is of this machine's files."""
    place = re.sub(r"^(file|local)://", "", os.fspath(path))
    return None if is_url(place) else Path(place).expanduser()


def filesystem_of(url: str) -> tuple[Any, str]:
    """fsspec's, and the path within it."""
    require_extra("cluster", "A URL")
    from fsspec import url_to_fs

    try:
        filesystem, path = url_to_fs(url)
    except (ImportError, ValueError) as error:
        raise InputError(f"Cannot reach {url}: {error}") from error
    return filesystem, path


@contextmanager
def atomic_write(
    path: StrPath, like: StrPath | None = None, private: bool = False
) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` only if the block ends without an error.

    It has the permissions of the file that it replaces, or of the one that it is `like`. Failing
    those, a `private` file is for its owner alone.
    """
    try:
        if is_url(path):
            with _uploading(os.fspath(path)) as upload:
                yield upload
        elif Path(path).exists() and not Path(path).is_file():
            # A pipe or a device, such as /dev/stdout, must be written to and not replaced.
            with Path(path).open("wb") as stream:
                yield stream
        else:
            with _replacing(Path(path).resolve(), like, private) as draft:
                yield draft
    except BrokenPipeError:
        raise
    except OSError as error:
        raise SortalError(f"Cannot write {path}: {error.strerror or error}.") from error


@contextmanager
def locked(path: StrPath) -> Iterator[None]:
    """Wait for any other process that is changing this file. The lock ends with its process."""
    from filelock import FileLock

    target = Path(path).resolve()
    with FileLock(target.with_name(f".{target.name[:64]}.lock")):
        yield


@contextmanager
def _uploading(url: str) -> Iterator[BinaryIO]:
    filesystem, path = filesystem_of(url)
    with filesystem.open(path, "wb", autocommit=False) as file:
        yield file
    file.commit()


@contextmanager
def _replacing(target: Path, like: StrPath | None, private: bool) -> Iterator[BinaryIO]:
    if target.exists() and not os.access(target, os.W_OK):  # a rename would not ask
        raise PermissionError(errno.EACCES, "it is read-only")
    draft = target.with_name(f".{target.name[:64]}.{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb", opener=partial(os.open, mode=0o600 if private else 0o666)) as file:
            if like or target.exists():
                shutil.copymode(like or target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
