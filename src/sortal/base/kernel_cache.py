"""Compiled kernels on disk, in the folders that Numba chooses, and the notice of compiling.

Numba's own files are not safe when processes compile at once: its index can come to name the code
for another signature. So each compilation has one file, named and checked by what went into it.
No fault of the cache is an error, since compiling again mends them all.
"""

import hashlib
import logging
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, config, event, serialize
from numba.core.runtime import rtsys

from sortal.base.errors import SortalError
from sortal.base.files import atomic_write

_DIGEST_BYTES = 32


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Numba watches only the kernel's own file, so an upgrade could keep a stale helper inlined.
        folders = Path(function.__code__.co_filename).parent, Path(__file__).parent
        name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
        self._cache_file = _Files(Path(self.cache_path), name, _short(*map(_stamp, folders)))

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import its whole compiler, which is half of a short process's time.
        rtsys.initialize(context)
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError, SortalError):
            self._save_overload(signature, compiled)


class _Files:
    def __init__(self, folder: Path, name: str, sources: str) -> None:
        self._folder, self._name, self._sources = folder, name, sources

    def _path(self, key: object) -> Path:
        build = _short(key, numba.__version__, sys.version, config.BOUNDSCHECK)
        return self._folder / f"{self._name}.{self._sources}.{build}.nbc"

    def load(self, key: object) -> Any:
        with suppress(OSError):
            stored = self._path(key).read_bytes()
            if hashlib.sha256(code := stored[_DIGEST_BYTES:]).digest() == stored[:_DIGEST_BYTES]:
                return pickle.loads(code)
        return None

    def save(self, key: object, compiled: Any) -> None:
        code = serialize.dumps(compiled)
        with atomic_write(self._path(key)) as file:
            file.write(hashlib.sha256(code).digest() + code)
        for path in self._folder.glob(f"{self._name}.*.nbc"):
            if self._sources not in path.name:
                path.unlink(missing_ok=True)


def _short(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@cache
def _stamp(folder: Path) -> str:
    sources = (path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(b"".join(sources)).hexdigest()


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the wait, once. Loading a kernel from disk raises no such event."""

    said = False
    message = "Sortal is compiling what this job needs. Each part is compiled only once."

    def on_start(self, happening: Any) -> None:
        module = getattr(happening.data["dispatcher"].py_func, "__module__", None) or ""
        if not self.said and module.startswith("sortal."):
            self.said = True
            logging.getLogger("sortal").warning(self.message)

    def on_end(self, happening: Any) -> None:
        pass


def keep_on_disk(compiled: Any) -> None:
    try:
        compiled._cache = KernelCache(compiled.py_func)
    except RuntimeError:
        _CompileNotice.message = (
            "Sortal is compiling, and can write to no folder to keep the result. "
            "Set NUMBA_CACHE_DIR to one, and it compiles only once."
        )


event.register("numba:compile", _CompileNotice())
