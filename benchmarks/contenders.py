"""Each tool behind the same few steps. Only `vectorize`, `fit`, `predict` and `one` are timed."""

import os
import random
import re
from pathlib import Path

from benchmarks.corpora import Split, as_sets

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


class Contender:
    steps = ("fit", "predict")
    one = None  # or a method that labels one text
    takes_multilabel = True

    def __init__(self, train: Split, texts: list[str], scratch: Path) -> None:
        self.train, self.texts, self.scratch = train, texts, scratch
        self.multilabel = not isinstance(train.labels[0], str)
        self.prepare()

    def prepare(self) -> None:
        """Imports, and whatever else the tool is given for free."""

    def labels(self, answer) -> list:
        return list(answer)


class PlainSortal(Contender):
    steps = ("fit", "predict", "vectorize")
    options = (("method", "svm"), ("ngrams", 2), ("tune", False))

    def prepare(self) -> None:
        import sortal

        self.sortal = sortal
        rows = slice(None, None, max(1, len(self.train.texts) // 200))
        small = sortal.Classifier(**dict(self.options))
        small.fit(self.train.texts[rows], self.train.labels[rows]).predict(self.texts[:2])

    def vectorize(self):
        return self.sortal.Vectorizer(ngrams=2).fit_transform(self.train.texts)

    def fit(self) -> None:
        self.model = self.sortal.Classifier(**dict(self.options)).fit(*self.train)

    def predict(self):
        return self.model.predict(self.texts)


class DefaultSortal(PlainSortal):
    steps = ("fit", "predict")
    options = ()

    def one(self, text: str):
        return self.model.categorize(text).labels


class ScikitLearn(Contender):
    steps = ("fit", "predict", "vectorize")

    def prepare(self) -> None:
        from benchmarks import scikit_script

        self.script = scikit_script

    def vectorize(self):
        return self.script.vectorizer().fit_transform(self.train.texts)

    def fit(self) -> None:
        self.model, self.binarizer = self.script.fit(*self.train)

    def predict(self):
        return self.model.predict(self.texts)

    def labels(self, answer) -> list:
        return self.binarizer.inverse_transform(answer) if self.binarizer else list(answer)

    def one(self, text: str):
        return self.model.predict([text])


class TunedScikitLearn(Contender):
    """Characters too on short texts; C, and for several labels a threshold, by a held-out fifth."""

    def fit(self) -> None:
        import numpy as np
        from joblib import parallel_config
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.metrics import f1_score
        from sklearn.multiclass import OneVsRestClassifier
        from sklearn.pipeline import make_union
        from sklearn.preprocessing import MultiLabelBinarizer
        from sklearn.svm import LinearSVC

        texts, self.binarizer = self.train.texts, MultiLabelBinarizer()
        kinds = [{"ngram_range": (1, 2), "token_pattern": r"\w+|[^\w\s]"}]
        if sum(map(len, texts)) < 300 * len(texts):
            kinds.append({"ngram_range": (2, 5), "analyzer": "char_wb"})
        self.terms = make_union(*(TfidfVectorizer(sublinear_tf=True, min_df=2, **k) for k in kinds))
        matrix = self.terms.fit_transform(texts)
        truth = self.binarizer.fit_transform(as_sets(self.train.labels))
        sample = np.random.default_rng(0).permutation(len(texts))[:50_000]
        held, rest = np.split(sample, [len(sample) // 5])

        def fitted(c: float, rows) -> OneVsRestClassifier:
            model = OneVsRestClassifier(LinearSVC(C=c), n_jobs=-1)
            with parallel_config("threading"):
                return model.fit(matrix[rows], truth[rows])

        trials = []
        for c in (0.1, 0.3, 1, 3):
            margins = fitted(c, rest).decision_function(matrix[held])
            margins[:, ~truth[rest].any(axis=0)] = -np.inf  # a label without examples gets 0
            for cut in np.linspace(-0.6, 0, 7) if self.multilabel else [None]:
                trials.append(
                    (f1_score(truth[held], self.chosen(margins, cut), average="micro"), c, cut)
                )
        _, c, self.cut = max(trials)
        self.model = fitted(c, slice(None))

    def chosen(self, margins, cut: float | None):
        return margins == margins.max(axis=1, keepdims=True) if cut is None else margins > cut

    def predict(self):
        return self.chosen(self.model.decision_function(self.terms.transform(self.texts)), self.cut)

    def labels(self, answer) -> list:
        return self.binarizer.inverse_transform(answer)


class Pretokenized(Contender):
    """These tools split at spaces only, and learn in file order. So both are done for them."""

    def tokenized(self, text: str) -> str:
        return " ".join(re.findall(r"\w+|[^\w\s|:]", text.lower()))

    def write_training_file(self, head) -> str:
        self.names = sorted(set().union(*as_sets(self.train.labels)))
        numbers = {name: number for number, name in enumerate(self.names, 1)}
        lines = [
            f"{head(sorted(numbers[label] for label in labels))} {self.tokenized(text)}\n"
            for text, labels in zip(self.train.texts, as_sets(self.train.labels), strict=True)
        ]
        random.Random(0).shuffle(lines)
        path = self.scratch / "train.txt"
        path.write_text("".join(lines), encoding="utf-8")
        self.texts = list(map(self.tokenized, self.texts))
        return str(path)


class FastText(Pretokenized):
    epochs, threshold = 5, 0.5

    def prepare(self) -> None:
        import fasttext

        self.fasttext = fasttext
        self.path = self.write_training_file(lambda row: " ".join(f"__label__{n}" for n in row))

    def fit(self) -> None:
        loss = "ova" if self.multilabel else "softmax"
        self.model = self.fasttext.train_supervised(
            self.path,
            epoch=self.epochs,
            lr=1.0,
            dim=20,
            wordNgrams=2,
            loss=loss,
            thread=CORES,
            verbose=0,
        )

    def predict(self):
        cut = {"k": -1, "threshold": self.threshold} if self.multilabel else {}
        return self.model.predict(self.texts, **cut)[0]

    def labels(self, answer) -> list:
        return [[self.names[int(n.removeprefix("__label__")) - 1] for n in row] for row in answer]


class PatientFastText(FastText):
    """Five epochs suit the timing, but leave a small corpus of long texts half learned."""

    epochs, threshold = 25, 0.25


class VowpalWabbit(Pretokenized):
    steps = ("fit",)
    takes_multilabel = False

    def prepare(self) -> None:
        import vowpalwabbit

        self.vw = vowpalwabbit
        self.path = self.write_training_file(lambda row: f"{row[0]} |")

    def fit(self) -> None:
        options = ["--oaa", str(len(self.names)), "--ngram", "2", "-b", "24", "--quiet"]
        self.model = self.vw.Workspace(arg_list=[*options, "-d", self.path])

    def predict(self):
        return [self.names[self.model.predict(f"| {text}") - 1] for text in self.texts]


CONTENDERS = {
    "default": DefaultSortal,
    "plain": PlainSortal,
    "scikit-learn": ScikitLearn,
    "scikit-learn, tuned": TunedScikitLearn,
    "fastText": FastText,
    "fastText, 25 epochs": PatientFastText,
    "Vowpal Wabbit": VowpalWabbit,
}
TUNED_PEERS = ("scikit-learn, tuned", "fastText, 25 epochs")  # which only the chart needs
