"""Time one contender on one corpus, in a process of its own so that its peak memory is its own."""

import resource
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks.contenders import CONTENDERS
from benchmarks.corpora import f1_scores, read_split

RUNS, SECONDS = 5, 6.0


def timed(work: Callable[[], object]) -> tuple[float, object]:
    started = perf_counter()
    answer = work()
    return perf_counter() - started, answer


def fastest(work: Callable[[], object], *times: float) -> float:
    """The best of RUNS runs, or of as many as begin within SECONDS. `times` are earlier runs."""
    while len(times) < RUNS and sum(times) < SECONDS:
        times += (timed(work)[0],)
    return min(times)


def in_process(name: str, corpus: Path) -> dict[str, float]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_measure, name, corpus).result()


def _measure(name: str, corpus: Path) -> dict[str, float]:
    test = read_split(corpus, "test")
    with TemporaryDirectory() as scratch:
        contender = CONTENDERS[name](read_split(corpus, "train"), test.texts, Path(scratch))
        first = {"fit": [timed(contender.fit)[0]]}
        seconds, answer = timed(contender.predict)
        first["predict"] = [seconds]
        figures = {"predict": seconds}
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        figures["peak"] = peak * (1 if sys.platform == "darwin" else 1024) / 1e6
        figures["micro"], figures["macro"] = f1_scores(test.labels, contender.labels(answer))
        for step in contender.steps:
            figures[step] = fastest(getattr(contender, step), *first.get(step, ()))
    return figures


def commands(corpus: Path) -> dict[str, dict[str, float]]:
    """Whole processes, from Parquet files: `sortal` beside a scikit-learn script."""
    train, test = corpus / "train.parquet", corpus / "test.parquet"
    with TemporaryDirectory() as scratch:
        model = Path(scratch) / "model"
        plain = ["--method", "svm", "--ngrams", "2", "--no-tune", "-o"]
        programs = {"plain": ("sortal", plain), "scikit-learn": ("benchmarks.scikit_script", [])}
        return {
            name: {
                "train command": _command(module, "train", train, *options, model),
                "evaluate command": _command(module, "evaluate", model, test),
                "predict command": _command(module, "predict", model, test),
            }
            for name, (module, options) in programs.items()
        }


def _command(module: str, *arguments: object) -> float:
    command = [sys.executable, "-m", module, *map(str, arguments)]
    line = b"My card never came\n"
    return fastest(lambda: subprocess.run(command, input=line, capture_output=True, check=True))
