"""Time one contender on one corpus, in a process of its own so that its peak memory is its own."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from resource import RUSAGE_SELF, getrusage, struct_rusage
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks.contenders import CONTENDERS
from benchmarks.corpora import f1_scores, read_split

RUNS, SECONDS = 5, 5.0
SINGLE_TEXTS = 100


def timed(work: Callable[..., object], *arguments: object) -> tuple[float, object]:
    started = perf_counter()
    answer = work(*arguments)
    return perf_counter() - started, answer


def fastest(work: Callable[[], object], *times: float, seconds: float = SECONDS) -> float:
    """The best of RUNS runs, or of as many as begin within `seconds`. `times` are earlier runs."""
    while len(times) < RUNS and sum(times) < seconds:
        times += (timed(work)[0],)
    return min(times)


def megabytes(usage: struct_rusage) -> float:
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def _apart(function: Callable[..., object], *arguments: object):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def in_process(name: str, corpus: Path) -> dict[str, float]:
    with TemporaryDirectory() as scratch:
        _apart(_unpack, corpus, Path(scratch))
        return _apart(_measure, name, Path(scratch))


def _unpack(corpus: Path, scratch: Path) -> None:
    """As plain lists, so that no file reader's memory counts against a contender."""
    with (scratch / "splits").open("wb") as file:
        pickle.dump([read_split(corpus, name) for name in ("train", "test")], file)


def _measure(name: str, scratch: Path) -> dict[str, float]:
    with (scratch / "splits").open("rb") as file:
        train, test = pickle.load(file)
    if not (isinstance(train.labels[0], str) or CONTENDERS[name].takes_multilabel):
        return {}
    contender = CONTENDERS[name](train, test.texts, scratch)
    figures = {"fit": timed(contender.fit)[0]}
    figures["predict"], answer = timed(contender.predict)
    figures["peak"] = megabytes(getrusage(RUSAGE_SELF))
    figures["micro"], figures["macro"] = f1_scores(test.labels, contender.labels(answer))
    for step in contender.steps:
        figures[step] = fastest(
            getattr(contender, step), *([figures[step]] if step in figures else [])
        )
    if contender.one:
        texts = [" ".join(text.split()[:12]) for text in test.texts[:SINGLE_TEXTS]]
        figures["one"] = fastest(lambda: list(map(contender.one, texts))) / len(texts)
    return figures


def commands(corpus: Path) -> dict[str, dict[str, float]]:
    """Whole processes, from Parquet files: `sortal` beside a scikit-learn script."""
    train, test = corpus / "train.parquet", corpus / "test.parquet"
    plain = ["--method", "svm", "--ngrams", "2", "--no-tune", "-o"]
    programs = {"plain": ("sortal", plain), "scikit-learn": ("benchmarks.scikit_script", [])}
    figures = {}
    with TemporaryDirectory() as scratch:
        model = Path(scratch) / "model"
        for name, (module, options) in programs.items():
            seconds, peak = _command(module, "train", train, *options, model)
            figures[name] = {
                "train command": seconds,
                "train command peak": peak,
                "evaluate command": _command(module, "evaluate", model, test)[0],
                "predict command": _command(module, "predict", model, test)[0],
                "line command": _command(module, "predict", model)[0],
            }
    return figures


def _command(module: str, *arguments: object) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    command, peaks = [sys.executable, "-m", module, *map(str, arguments)], []

    def run() -> None:
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, **quiet) as process:
            process.stdin.write(b"My card never came\n")
            process.stdin.close()
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError(f"{' '.join(command)} failed")
        peaks.append(megabytes(usage))

    return fastest(run), min(peaks)
