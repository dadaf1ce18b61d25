"""Each feature through each interface, on unusual inputs, beside scikit-learn or a baseline."""

import argparse
import json
import pickle
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import polars as pl
from joblib import parallel_config
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import sortal
from benchmarks import scikit_script, serving
from benchmarks.measure import fastest, timed
from benchmarks.tables import print_table
from benchmarks.unusual import INPUTS, Input
from sortal.base.files import atomic_write

Work = Callable[[], object]
Row = tuple[str, Work, Work]  # its name, Sortal's work, and the peer's
SINGLE_TEXTS, RULES = 20, 100


def seconds(work: Work) -> float:
    """The best of a few runs, of which the first may have compiled."""
    first = timed(work)[0]
    return fastest(work, first, seconds=1 + first * (first < 5))


def command(module: str, *arguments: object) -> Work:
    line = [sys.executable, "-m", module, *map(str, arguments)]
    return lambda: subprocess.run(
        line, input=b"My card never came\n", capture_output=True, check=True
    )


class Trial:
    def __init__(self, data: Input, scratch: Path) -> None:
        self.data, self.scratch, self.options = data, scratch, data.options or {}
        self.few = data.test.texts[:SINGLE_TEXTS]
        self.model = self.fit()
        self.peer = self.peer_fit()
        self.peer[-1].coef_ = np.asfortranarray(self.peer[-1].coef_)  # or each call would copy it
        self.model.save(scratch / "model")
        self.pickle_peer()
        for name, split in zip(("train", "test"), data, strict=False):
            frame = pl.DataFrame({"text": split.texts, "label": split.labels})
            frame.write_parquet(scratch / f"{name}.parquet")

    def fit(self, **options) -> sortal.Classifier:
        return sortal.Classifier(**self.options, **options).fit(*self.data.train)

    def peer_fit(self):
        return scikit_script.fit(*self.data.train, self.data.peer)[0]

    def peer_search(self):
        """The least that a user would tune: four values of C, on texts vectorized only once."""
        search = GridSearchCV(LinearSVC(), {"C": [0.1, 0.3, 1, 3]}, cv=KFold(5), n_jobs=-1)
        with parallel_config("threading"):
            return make_pipeline(scikit_script.vectorizer(self.data.peer), search).fit(
                *self.data.train
            )

    def pickle_peer(self) -> None:
        (self.scratch / "pickle").write_bytes(pickle.dumps((self.peer, None)))

    def pickle_safely(self) -> None:
        with atomic_write(self.scratch / "pickle") as file:
            file.write(pickle.dumps((self.peer, None)))

    def in_python(self) -> Iterator[Row]:
        model, peer, texts, few = self.model, self.peer, self.data.test.texts, self.few
        yield "Plain SVM, fit", lambda: self.fit(method="svm", ngrams=2, tune=False), self.peer_fit
        yield "Default, fit", self.fit, self.peer_fit
        yield "Default, fit, beside a search of C", self.fit, self.peer_search
        containers = {"a list": texts, "Polars": pl.Series(texts), "pandas": pd.Series(texts)}
        for name, own in containers.items():
            yield f"Predict {name}", lambda own=own: model.predict(own), lambda: peer.predict(texts)

        def peer_scores():
            rows = peer.decision_function(texts).reshape(len(texts), -1)
            return [dict(zip(peer.classes_, row, strict=False)) for row in rows.tolist()]

        yield "Every score", lambda: [r.scores for r in model.categorize_all(texts)], peer_scores
        yield (
            "One text",
            lambda: [model.categorize(text).labels for text in few],
            lambda: [peer.predict([text]) for text in few],
        )
        names, weights = peer[0].get_feature_names_out(), peer[-1].coef_

        def peer_explanation(text: str):
            row = peer[0].transform([text])
            parts = row.data * weights[(row @ weights.T).argmax(), row.indices]
            return sorted(zip(parts.tolist(), names[row.indices], strict=True))

        some = few[: 1 + 200_000 // len(few[0])]
        yield (
            "Explain",
            lambda: [model.explain(t).terms for t in some],
            lambda: [*map(peer_explanation, some)],
        )
        yield (
            "Explain, with every span",
            lambda: [term.spans for t in some for term in model.explain(t).terms],
            lambda: [*map(peer_explanation, some)],
        )
        save = partial(model.save, self.scratch / "model")
        yield "Save", save, self.pickle_peer
        yield "Save, beside a synced pickle", save, self.pickle_safely
        yield (
            "Load",
            lambda: sortal.load(self.scratch / "model").predict(["text"]),
            lambda: pickle.loads((self.scratch / "pickle").read_bytes())[0].predict(["text"]),
        )
        yield (
            "Audit, beside a default fit",
            lambda: sortal.audit(*self.data.train, **self.options),
            self.fit,
        )
        yield (
            "Evaluate, beside predicting",
            lambda: sortal.evaluate(model, *self.data.test),
            lambda: model.predict(texts),
        )

        counts = Counter(
            word for text in texts[:500] for word in re.findall(r"[^\W\d]{2,}", text[:9999].lower())
        )
        words = [word for word, _ in counts.most_common(2 * RULES)[RULES:]]
        rules = sortal.Classifier(
            rules="".join(f'r{n % 10}: "{w}"\n' for n, w in enumerate(words))
        ).fit_rules()
        edge = "" if self.data.peer == "characters" else r"\b"
        pattern = re.compile(f"{edge}({'|'.join(words)}){edge}", re.IGNORECASE)
        yield (
            "100 rules, beside `re`",
            lambda: rules.predict(texts),
            lambda: [*map(pattern.findall, texts)],
        )

    def as_commands(self) -> Iterator[Row]:
        train, test, model, pickled = (
            self.scratch / name for name in ("train.parquet", "test.parquet", "model", "pickle")
        )
        script, plain = "benchmarks.scikit_script", ["--method", "svm", "--ngrams", 2, "--no-tune"]
        plain += [f"--{name.replace('_', '-')}={value}" for name, value in self.options.items()]
        yield (
            "`sortal train`, plain",
            command("sortal", "train", train, *plain, "-o", self.scratch / "plain"),
            command(script, "train", train, self.scratch / "other", self.data.peer),
        )
        for name, *arguments in (("predict", test), ("evaluate", test), ("predict",)):
            yield (
                f"`sortal {name}`" + ", one line" * (not arguments),
                command("sortal", name, model, *arguments),
                command(script, name, pickled, *arguments),
            )

    def over_http(self) -> Iterator[Row]:
        """The peer has no server to pay for: it only turns the same JSON into JSON."""

        def start(port: int) -> subprocess.Popen:
            line = ["serve", self.scratch / "model", "--no-workbench", "--port", str(port)]
            return subprocess.Popen(
                [sys.executable, "-m", "sortal", *line], stderr=subprocess.DEVNULL
            )

        def peer(texts: list[str]) -> str:
            rows = self.peer.decision_function(json.loads(json.dumps(texts))).reshape(
                len(texts), -1
            )
            names = self.peer.classes_
            return json.dumps(
                [{names[n]: r[n] for n in (-r).argsort()[:10].tolist()} for r in rows]
            )

        with serving.running(start) as port:
            for name, batches in (
                ("one text", [[t] for t in self.few]),
                ("a batch", [self.data.test.texts[:5000]]),
            ):
                yield (
                    f"HTTP, {name}",
                    lambda own=batches: [
                        serving.call(port, "/v1/predict", {"texts": b}) for b in own
                    ],
                    lambda own=batches: [*map(peer, own)],
                )


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.features", description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--inputs", nargs="+", choices=INPUTS, default=list(INPUTS))
    parser.add_argument("--rows", default="", help="a regular expression for their names")
    arguments, cells = parser.parse_args(), {}
    for name in arguments.inputs:
        with TemporaryDirectory() as scratch:
            trial, known = Trial(INPUTS[name](arguments.corpora), Path(scratch)), {}
            for rows in (trial.in_python, trial.as_commands, trial.over_http):
                for row, *pair in rows():
                    if re.search(arguments.rows, row):
                        known |= {work: seconds(work) for work in pair if work not in known}
                        ours, theirs = map(known.get, pair)
                        print(f"{name}: {row}: {ours:.4f} s, {theirs:.4f} s", file=sys.stderr)
                        cells.setdefault(row, []).append(f"{theirs / ours:.{1 + (theirs < ours)}f}")
    print_table(
        "Times as fast", ["", *arguments.inputs], ([row, *own] for row, own in cells.items())
    )


if __name__ == "__main__":
    main()
