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
    def prepare(self) -> None:
        import fasttext

        self.fasttext = fasttext
        self.path = self.write_training_file(lambda row: " ".join(f"__label__{n}" for n in row))

    def fit(self) -> None:
        loss = "ova" if self.multilabel else "softmax"
        self.model = self.fasttext.train_supervised(
            self.path, epoch=5, lr=1.0, dim=20, wordNgrams=2, loss=loss, thread=CORES, verbose=0
        )

    def predict(self):
        cut = {"k": -1, "threshold": 0.5} if self.multilabel else {}
        return self.model.predict(self.texts, **cut)[0]

    def labels(self, answer) -> list:
        return [[self.names[int(n.removeprefix("__label__")) - 1] for n in row] for row in answer]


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
    "fastText": FastText,
    "Vowpal Wabbit": VowpalWabbit,
}
