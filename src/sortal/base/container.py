"""The stored form of a model or an index: a safetensors file with every byte under a checksum.

The safetensors metadata has one key, "sortal". Its JSON holds the format version, a SHA-256 of
each named section, a SHA-256 of the header itself, and the caller's description.
"""

import hashlib
import json
import re
from collections.abc import Callable
from operator import call
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
import safetensors.numpy

from sortal.base.arrays import Array
from sortal.base.errors import ModelFileError
from sortal.base.files import StrPath, atomic_write
from sortal.base.threads import parallel_map

Taken = TypeVar("Taken")

FORMAT = 1

_BLANK = b"0" * 64
_SIGNATURE = re.compile(
    rb'\{"__metadata__":\{"sortal":"\{\\"format\\":(\d{1,9}),\\"checksum\\":\\"([0-9a-f]{64})'
)
_SIGNATURE_WITHIN = 256
_WORTH_A_THREAD = 1_000_000  # bytes


class Contents(NamedTuple):
    description: dict[str, Any]
    sections: dict[str, Array]


class Opened(NamedTuple):
    description: dict[str, Any]
    sections: dict[str, Array]
    checksum: str


class Kind(NamedTuple):
    """What a file holds. A description names it under "kind", unless it is a model."""

    name: str
    command: str

    def damaged(self, path: StrPath, how: str) -> ModelFileError:
        return ModelFileError(f"{path} is damaged or altered: {how}. {self.cure}")

    @property
    def cure(self) -> str:
        return f"Copy it again, or {self.command.split()[-1]} again."


MODEL = Kind("model", "sortal train")


def write(
    path: StrPath, contents: Contents, like: StrPath | None = None, private: bool = False
) -> str:
    """Gives the checksum. The permissions are as `atomic_write` sets them."""
    data = serialised(contents)
    header, digest = data[: _header_size(data)], checksum(data)
    with atomic_write(path, like, private) as file:
        file.write(header.replace(_BLANK, digest.encode(), 1))
        file.write(memoryview(data)[len(header) :])
    return digest


def checksum(blank: bytes) -> str:
    """Of a header that has not got its own yet. It covers the sections' checksums too."""
    return _digest(blank[: _header_size(blank)])


def serialised(contents: Contents) -> bytes:
    """The file, with its header's own checksum still blank."""
    arrays = {name: np.ascontiguousarray(array) for name, array in contents.sections.items()}
    metadata = {
        "format": FORMAT,
        "checksum": _BLANK.decode(),
        "sections": {name: _digest(arrays[name]) for name in sorted(arrays)},
        "description": contents.description,
    }
    return safetensors.numpy.save(arrays, {"sortal": json.dumps(metadata, separators=(",", ":"))})


def read(
    path: StrPath,
    take_up: Callable[[Opened], Taken],
    kind: Kind = MODEL,
    threads: int | None = None,
) -> Taken:
    """The sections' checksums are tested while the contents are taken up, and their fault wins."""
    opened, digests = _opened(path, kind)

    def verify() -> None:
        for name, array in opened.sections.items():
            if _digest(array) != digests.get(name):
                raise kind.damaged(path, f"the section {name!r} does not match its checksum")

    def build() -> Taken:
        try:
            return take_up(opened)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise kind.damaged(path, f"its contents disagree ({error!s:.120})") from error

    is_small = sum(array.nbytes for array in opened.sections.values()) < _WORTH_A_THREAD
    return cast(Taken, parallel_map(call, [verify, build], 1 if is_small else threads)[1])


def _opened(path: StrPath, kind: Kind) -> tuple[Opened, dict[str, str]]:
    foreign = ModelFileError(f"{path} is not a Sortal {kind.name}. `{kind.command}` makes one.")
    try:
        with Path(path).open("rb") as file:
            signature = _SIGNATURE.match(file.peek(_SIGNATURE_WITHIN), 8)
            if not signature:
                raise foreign
            data = file.read()
    except OSError as error:
        raise ModelFileError(f"Cannot read the {kind.name} {path}: {error.strerror}.") from error
    version, stated = int(signature[1]), signature[2]
    if version > FORMAT:
        raise ModelFileError(
            f"{path} is from a newer Sortal (format {version}; this one reads {FORMAT}). "
            "Upgrade Sortal."
        )
    cut_short = ModelFileError(f"{path} is truncated. {kind.cure}")
    header = data[: _header_size(data)]
    if len(header) < _header_size(data):
        raise cut_short
    if checksum(header.replace(stated, _BLANK, 1)) != stated.decode():
        raise kind.damaged(path, "its header does not match its checksum")
    try:
        layout = json.loads(header[8:])
        metadata = json.loads(layout.pop("__metadata__")["sortal"])
        digests, description = dict(metadata["sections"]), dict(metadata["description"])
        size = len(header) + max(entry["data_offsets"][1] for entry in layout.values())
        sections = safetensors.numpy.load(data) if len(data) >= size else None
    except (
        safetensors.SafetensorError,
        ValueError,
        LookupError,
        TypeError,
        RecursionError,
    ) as error:
        raise kind.damaged(path, "its header does not describe its contents") from error
    if sections is None:
        raise cut_short
    if description.get("kind", MODEL.name) != kind.name:
        raise foreign
    return Opened(description, sections, stated.decode()), digests


def _header_size(data: bytes) -> int:
    return 8 + int.from_bytes(data[:8], "little")


def _digest(data: Array | bytes) -> str:
    return hashlib.sha256(data if isinstance(data, bytes) else data.data).hexdigest()
