"""BLAS on one thread, for work that Sortal spreads over the cores itself."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

from threadpoolctl import threadpool_limits

_counting, _users, _limit = Lock(), list[None](), ExitStack()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so the last thread to leave lifts it."""
    with _counting:
        if not _users:
            _limit.enter_context(threadpool_limits(1, "blas"))
        _users.append(None)
    try:
        yield
    finally:
        with _counting:
            _users.pop()
            if not _users:
                _limit.close()
