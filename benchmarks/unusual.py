"""Inputs that nothing was tuned to, made from the corpora."""

from collections.abc import Callable
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.corpora import Split, read_split


class Input(NamedTuple):
    train: Split
    test: Split
    options: dict | None = None  # of Sortal
    peer: str = "words"  # scikit-learn's way of splitting text


def corpus(folder: Path, most: int | None = None, **rest) -> Input:
    def sample(split: Split) -> Split:
        rows = np.random.default_rng(0).permutation(len(split.texts))[:most].tolist()
        return Split(*([column[row] for row in rows] for column in split))

    return Input(*(sample(read_split(folder, name)) for name in ("train", "test")), **rest)


def long_documents(corpora: Path) -> Input:
    """Each group's messages as three documents, of some 300,000 characters each."""

    def joined(split: Split) -> Split:
        texts = {}
        for row, (text, label) in enumerate(zip(*split, strict=True)):
            texts.setdefault((label, row % 3), []).append(text)
        return Split(["\n".join(own) for own in texts.values()], [label for label, _ in texts])

    return Input(*map(joined, corpus(corpora / "20newsgroups")[:2]))


def thousand_labels(corpora: Path) -> Input:
    """Two of a bank's questions in one text, under the first's 77 labels and 13 of the second's."""

    def paired(split: Split) -> Split:
        few = sorted(set(split.labels))[:13]
        seconds = [pair for pair in zip(*split, strict=True) if pair[1] in few]
        pairs = list(zip(zip(*split, strict=True), cycle(seconds)))
        return Split(*([f"{a[part]} {b[part]}" for a, b in pairs] for part in (0, 1)))

    return Input(*map(paired, corpus(corpora / "banking77")[:2]))


STEMS = {"stem": "english", "stop_words": "english"}
INPUTS: dict[str, Callable[[Path], Input]] = {
    "100 texts": lambda corpora: corpus(corpora / "mr", 100),
    "Chinese": lambda corpora: corpus(corpora / "thucnews_zh", peer="characters"),
    "Italian": lambda corpora: corpus(corpora / "sentipolc_it"),
    "Stems": lambda corpora: corpus(corpora / "imdb", 8000, options=STEMS, peer="stems"),
    "Long": long_documents,
    "1,000 labels": thousand_labels,
}
