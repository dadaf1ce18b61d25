"""The name that annotations give to NumPy arrays."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
