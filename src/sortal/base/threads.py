"""Work spread over cores. Kernels release the GIL, so plain threads are enough."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from sortal.base.arrays import Array

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_worker = threading.local()


def thread_count(threads: int | None) -> int:
    """How many threads a job may start: inside a worker, only that worker's share."""
    if share := getattr(_worker, "share", 0):
        return 1 if threads == 1 else int(share)
    if threads is not None and threads > 0:
        return threads
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def parallel_map(
    function: Callable[[Item], Answer], items: Sequence[Item], threads: int | None
) -> list[Answer]:
    """Answers in the order of `items`. No pool is kept, so forking stays safe."""
    if len(items) < 2 or (workers := thread_count(threads)) < 2:
        return [function(item) for item in items]
    share, waiting = max(1, workers // len(items)), deque(enumerate(items))
    answers: list[Any] = [None] * len(items)
    faults: dict[int, BaseException] = {}

    def work() -> None:
        before, _worker.share = getattr(_worker, "share", 0), share
        try:
            for place, item in _drained(waiting):
                try:
                    answers[place] = function(item)
                except BaseException as error:
                    faults[place] = error
                    return
        finally:
            waiting.clear()
            _worker.share = before

    # The caller works too. A pool's futures, and the waits for them, cost a small job a third.
    helpers = [
        threading.Thread(target=work, name="sortal") for _ in range(min(workers, len(items)) - 1)
    ]
    for helper in helpers:
        helper.start()
    work()
    if interrupts := [own for own in list(faults.values()) if not isinstance(own, Exception)]:
        raise interrupts[0]  # without waiting for the others
    for helper in helpers:
        helper.join()
    if faults:
        raise faults[min(faults)]
    return answers


def _drained(waiting: deque[Item]) -> Iterator[Item]:
    with suppress(IndexError):
        while True:
            yield waiting.popleft()


def ahead(items: Iterable[Item]) -> Iterator[Item]:
    """Another thread makes each next item while the caller works on the one before."""
    iterator, end = iter(items), object()
    pool = ThreadPoolExecutor(1, "sortal")
    try:
        coming: Future[Any] = pool.submit(next, iterator, end)
        while (item := coming.result()) is not end:
            coming = pool.submit(next, iterator, end)
            yield item
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def even_slices(sizes: Array, pieces: int) -> list[slice]:
    """At most `pieces` runs of items, at least one, with about equal sums of `sizes`."""
    if pieces < 2 or len(sizes) < 2:
        return [slice(0, len(sizes))]
    totals = np.cumsum(sizes)
    cuts = np.searchsorted(totals, np.arange(1, pieces) * (totals[-1] / pieces)) + 1
    edges = sorted({0, *cuts.tolist(), len(sizes)})
    return [slice(start, stop) for start, stop in pairwise(edges)]
