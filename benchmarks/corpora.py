"""A corpus is a folder with train.parquet and test.parquet: `text`, and `label` or `labels`."""

from pathlib import Path
from typing import NamedTuple


class Split(NamedTuple):
    texts: list[str]
    labels: list


def read_split(folder: Path, name: str) -> Split:
    import polars as pl

    frame = pl.read_parquet(folder / f"{name}.parquet")
    return Split(
        frame["text"].to_list(), frame["labels" if "labels" in frame.columns else "label"].to_list()
    )


def as_sets(labels: list) -> list[set]:
    return [{each} if isinstance(each, str) else set(each) for each in labels]


def f1_scores(truth: list, predicted: list) -> tuple[float, float]:
    """Micro-F1 (accuracy, for one label each) and macro-F1, by one rule for all contenders."""
    pairs = list(zip(as_sets(truth), as_sets(predicted), strict=True))

    def f1(labels: set) -> float:
        hits = sum(len(true & given & labels) for true, given in pairs)
        return 2 * hits / sum(len(true & labels) + len(given & labels) for true, given in pairs)

    present = set().union(*(true for true, _ in pairs))
    everything = present.union(*(given for _, given in pairs))
    return f1(everything), sum(f1({label}) for label in present) / len(present)
