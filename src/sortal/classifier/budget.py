"""How much memory training may take, whether a corpus fits, and how a stream shares it out."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sortal.base.errors import OptionError, warn
from sortal.base.options import byte_size, thread_option
from sortal.base.threads import thread_count
from sortal.classifier.estimation import enough_to_test
from sortal.classifier.recipe import CHARACTER_ORDER, Recipe, given_options, method_of
from sortal.classifier.search_space import MOST_WEIGHTS, suits_characters
from sortal.classifier.training_set import FOLDS
from sortal.index.options import as_orders
from sortal.learners.lanes import LANES
from sortal.learners.registry import METHODS, learner_class

_NEED_ALL_AT_ONCE = ("embed", "lsi", "clusters", "collocations")
_SHARE_OF_FREE = 0.7
_PROGRAM, _LEAST_ROOM, _ROOM_A_THREAD = 400e6, 300e6, 700e6
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")

# Measured peaks, rounded up. An entry is a term of a document.
_WORDS_A_CHARACTER, _CHARACTER_NGRAMS = 0.2, 0.8
_TEXT_BYTES, _DOCUMENT_BYTES, _ENTRY_BYTES, _FOLD_ENTRY_BYTES = 4, 600, 24, 16
_TERM_BYTES, _WEIGHT_BYTES, _MARGIN_BYTES = 150, 20, 60
_MOST_PART_ENTRIES, _PART_ENTRY_BYTES = 6_000_000, 50
_MOST_SAMPLE_ENTRIES, _FEWEST_SAMPLE_ENTRIES = 40_000_000, 3_000_000


class Size(NamedTuple):
    documents: float
    characters: float
    labels: int


class Budget:
    def __init__(self, options: Mapping[str, Any]) -> None:
        self._options, given = options, options["memory"]
        self.limit = _SHARE_OF_FREE * _free() if given is None else byte_size("memory", given)
        self._room = max(self.limit - _PROGRAM, _LEAST_ROOM)
        self._cores = thread_count(thread_option(options["threads"]))
        # Each holds a part.
        self.threads = int(np.clip(self._room // _ROOM_A_THREAD, 1, self._cores))

    def fits(self, size: Size) -> bool:
        return self.need(size) <= self.limit

    def holds(self, size: float) -> bool:
        """Whether a table of so many bytes can be read whole."""
        return size * _TEXT_BYTES <= self._room

    def need(self, size: Size) -> float:
        """The peak of training in memory."""
        return _PROGRAM + self._work(size, self._entries(size), self._cores)

    def _work(self, size: Size, entries: float, threads: int) -> float:
        options = self._options
        kind, fits = learner_class(method_of(options)), min(threads, FOLDS) * options["tune"]
        # By Heaps' law. Character n-grams repeat, and add few.
        terms = min(entries, 12 * min(entries, 0.6 * size.characters) ** 0.75)
        weights = 0 if kind.is_sparse(size.labels) or not kind.linear else terms * size.labels
        if options["tune"]:
            weights = min(weights / 2, MOST_WEIGHTS) * max(fits, 1)
        return float(
            size.characters * _TEXT_BYTES
            + size.documents * _DOCUMENT_BYTES
            + entries * (_ENTRY_BYTES + fits * _FOLD_ENTRY_BYTES)
            + terms * _TERM_BYTES
            + weights * _WEIGHT_BYTES
            + min(size.documents, enough_to_test(size.labels))
            * size.labels
            * _MARGIN_BYTES
            * bool(fits)
        )

    def _entries(self, size: Size) -> float:
        options, given = self._options, given_options(self._options)
        usual = CHARACTER_ORDER * (
            options["tune"]
            and suits_characters(size.characters / max(size.documents, 1), size.characters)
        )
        words, characters = (
            (as_orders(name, given.get(name, default)) or (0, 0))[1]
            for name, default in (("ngrams", 1 + options["tune"]), ("char_ngrams", usual))
        )
        return size.characters * (words * _WORDS_A_CHARACTER + characters * _CHARACTER_NGRAMS)

    def warn_if_too_small(self) -> None:
        if self.limit < _PROGRAM + _LEAST_ROOM:
            warn(
                f"Training takes up to {(_PROGRAM + _LEAST_ROOM) / 1e6:.0f} MB however it is "
                f"divided, which is more than the {self.limit / 1e6:,.0f} MB allowed."
            )

    def sample_share(self, size: Size) -> float:
        """Of the documents, for tuning in memory."""
        entries = max(self._entries(size), 1)
        share = min(_MOST_SAMPLE_ENTRIES / entries, 1)
        while share * entries > _FEWEST_SAMPLE_ENTRIES:
            sample = Size(share * size.documents, share * size.characters, size.labels)
            if self._work(sample, share * entries, self.threads) <= self._room:
                break
            share *= 0.9
        return share

    def parts(self, size: Size) -> int:
        entries = self._entries(size) + size.documents * LANES
        each = min(self._room / 3 / self.threads / _PART_ENTRY_BYTES, _MOST_PART_ENTRIES)
        return int(np.ceil(entries / each))

    @property
    def terms_counted(self) -> int:
        """At a time, while the commonest are found."""
        return int(self._room / 2 / _TERM_BYTES)

    def terms_kept(self, recipe: Recipe, labels: int) -> int:
        solving = 2 * 4 * (LANES if labels > 2 else 1) * self.threads
        is_counted = recipe.learner.other_share or recipe.learner.main.drowns_in_terms
        each = _TERM_BYTES + solving + labels * (_WEIGHT_BYTES if is_counted else 8)
        return int(self._room * 2 / 3 / each)


def check_streams(options: Mapping[str, Any], need: float | None = None) -> None:
    """`need` is the memory that training would take without a stream, on one machine."""
    lacks = [name for name in _NEED_ALL_AT_ONCE if options[name]]
    lacks += [f"{k} {v}" for k, v in (("select", "wrapper"), ("scope", "local")) if options[k] == v]
    cure = "Leave it out"
    if not learner_class(method := method_of(options)).streams:
        able = ", ".join(name for name in METHODS if learner_class(name).streams)
        lacks, cure = [method], f"Use auto, {able}"
    if not lacks:
        return
    if need is None:
        raise OptionError(
            f"{lacks[0]} needs all the documents in one process. {cure}, or use no cluster."
        )
    raise OptionError(
        f"{lacks[0]} needs all the documents in memory, which may take {need / 1e9:.1f} GB. "
        f"{cure}; or take a sample, or raise --memory."
    )


def _free() -> float:
    import psutil

    free = psutil.virtual_memory().available
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # no container, or one whose limit is "max"
            free = min(free, int(Path(path).read_text()))
    return float(free)
