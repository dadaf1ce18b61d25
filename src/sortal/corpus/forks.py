"""Polars hangs in a process that was forked after it started its threads."""

import os
import sys
from functools import cache

from sortal.base.errors import SortalError

_forks_with_polars: list[bool] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _forks_with_polars.append("polars" in sys.modules))

_first_reader = cache(os.getpid)


def polars_is_safe() -> bool:
    return not any(_forks_with_polars)


def check_reader() -> None:
    if _first_reader() != os.getpid():
        raise SortalError(
            "This process was forked after another read a file, and Polars would hang in it. "
            'Read before the fork, or start workers with multiprocessing.get_context("spawn").'
        )
