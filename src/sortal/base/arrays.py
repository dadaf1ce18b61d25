"""NumPy arrays: their name in annotations, and one that grows."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]


class Growing:
    """Room that is reserved but never written takes no memory, so reserving generously is free."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._room: Array = np.empty(0, dtype)
        self._size = 0

    @property
    def array(self) -> Array:
        return self._room[: self._size]

    def reserve(self, size: int) -> None:
        if size > len(self._room):
            filled, self._room = self.array, np.empty(size, self._room.dtype)
            self._room[: self._size] = filled

    def extend(self, values: Array, overlap: int = 0) -> None:
        """Append `values`, over the last `overlap` items."""
        start = self._size - overlap
        if (end := start + len(values)) > len(self._room):
            self.reserve(max(end, 4 * self._size))
        self._room[start:end], self._size = values, end

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_room": self.array}
