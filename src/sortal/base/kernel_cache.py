"""Numba's cache of compiled kernels, mended in two ways, and the notice of a first compilation."""

import hashlib
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba.core import caching, event
from numba.core.runtime import rtsys


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Numba watches only the kernel's own file, so an upgrade could keep a stale helper inlined.
        stamp = _stamp(Path(function.__code__.co_filename).parent), _stamp(Path(__file__).parent)
        self._cache_file = caching.IndexDataCacheFile(
            self.cache_path, self._impl.filename_base, stamp
        )

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import its whole compiler, which is half of a short process's time.
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


@cache
def _stamp(folder: Path) -> str:
    sources = (path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(b"".join(sources)).hexdigest()


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the wait, once. Loading a kernel from disk raises no such event."""

    said = False

    def on_start(self, happening: Any) -> None:
        module = getattr(happening.data["dispatcher"].py_func, "__module__", None) or ""
        if not self.said and module.startswith("sortal."):
            self.said = True
            logging.getLogger("sortal").warning(
                "Sortal is compiling what this job needs. Each part is compiled only once."
            )

    def on_end(self, happening: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
