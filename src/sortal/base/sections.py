"""A stored file's arrays, handed out only once their types, shapes and ranges are checked.

A checksum shows accidents, not intent, and kernels do not check bounds. A failed check raises
ValueError with the section's name.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin

import numpy as np

from sortal.base.arrays import Array
from sortal.base.sparse import Rows


class Sections:
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.arrays = arrays

    def __contains__(self, name: str) -> bool:
        return name in self.arrays

    def under(self, prefix: str) -> "Sections":
        """Those named "prefix.something", without the prefix."""
        parts = ((name.partition("."), array) for name, array in self.arrays.items())
        return Sections({rest: array for (first, _, rest), array in parts if first == prefix})

    def array(self, name: str, types: str, *shape: int | None) -> Array:
        """A section of one of `types` and of this shape, in which None is any size."""
        array = self.arrays[name]
        array = array.astype(np.float32) if array.dtype == np.float16 else array
        require(array.dtype.name in types.split() and array.ndim == len(shape), name)
        require(
            all(want in (None, got) for want, got in zip(shape, array.shape, strict=True)), name
        )
        require(array.dtype.kind != "f" or bool(np.isfinite(array).all()), name)
        return array

    def indices(self, name: str, size: int | None, lowest: int, highest: int) -> Array:
        array = self.array(name, "uint8 uint16 uint32 int32", size)
        highest = min(highest, 2**31 - 1)
        require(not len(array) or lowest <= array.min() <= array.max() <= highest, name)
        return array.astype(np.int32, copy=False)

    def rows(self, name: str, height: int | None, width: int, counts: bool = False) -> Rows:
        columns = self.indices(f"{name}.columns", None, 0, width - 1)
        lengths = self.indices(f"{name}.lengths", height, 0, len(columns))
        require(lengths.sum() == len(columns), name)
        values = self.array(f"{name}.values", "float32 uint8 uint16 uint32", len(columns))
        require(not counts or values.min(initial=1) >= 1, name)
        ends = (lengths := lengths.astype(np.int64)).cumsum()
        return Rows(ends - lengths, ends, columns, values.astype(np.float32, copy=False), width)


def require(condition: bool, subject: str) -> None:
    if not condition:
        raise ValueError(subject)


def as_annotated(value: Any, kind: Any, name: str) -> Any:
    """A JSON value as the type `kind`, with dataclasses built. Whole numbers are counts."""
    origin, inner = _taken_apart(kind)
    if origin is UnionType:  # with None
        return None if value is None else as_annotated(value, inner[0], name)
    if origin is dataclass:
        return kind(**{f.name: as_annotated(value[f.name], f.type, f.name) for f in inner})
    require(kind is Any or isinstance(value, int | float if kind is float else origin), name)
    require(kind is not int or 0 <= value < 2**53, name)
    require(kind is not float or abs(value) < 1e300, name)
    if origin is dict:
        return {key: as_annotated(item, inner[1], name) for key, item in value.items()}
    return [as_annotated(item, inner[0], name) for item in value] if origin is list else value


@cache
def _taken_apart(kind: Any) -> tuple[Any, tuple[Any, ...]]:
    if is_dataclass(kind):
        return dataclass, fields(kind)
    return get_origin(kind) or kind, get_args(kind)


def prefixed(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def rows_as_sections(name: str, rows: Rows, counts: bool = False) -> dict[str, Array]:
    rows = rows.packed()
    values = narrow(rows.values) if counts else rows.values
    return prefixed(
        name,
        {"lengths": narrow(rows.lengths), "columns": narrow(rows.columns), "values": values},
    )


def narrow(counts: Array) -> Array:
    """Whole numbers of 0 or more, in the smallest type that holds them."""
    return counts.astype(np.min_scalar_type(int(counts.max(initial=0))))


def halved(array: Array) -> Array:
    """Float32 values in 16 bits, where that loses nothing."""
    if array.dtype != np.float32:
        return array
    for part in (array[:100], array):
        with np.errstate(over="ignore"):
            half = part.astype(np.float16)
        if not np.array_equal(half, part):
            return array
    return half
