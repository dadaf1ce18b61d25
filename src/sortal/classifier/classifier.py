"""The public face of a model: options in, training, and answers in the caller's own forms."""

from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from typing import Any, Self, TypeVar

import numpy as np

from sortal.base.arrays import Array
from sortal.base.errors import InputError, NotFittedError
from sortal.base.files import StrPath
from sortal.base.options import Estimator, thread_option
from sortal.classifier.model import Model
from sortal.classifier.model_file import load_model, save_model
from sortal.classifier.result import Result
from sortal.corpus.documents import Documents, as_documents
from sortal.index.options import Orders
from sortal.index.terms import Tokenizer
from sortal.measures.report import Report

Answer = TypeVar("Answer")


class Classifier(Estimator):
    """Learns to label texts. An option left at None takes the method's own value.

    >>> texts = ["my card never came", "the parcel is late", "refund this fee", "charged twice"]
    >>> clf = Classifier(tune=False).fit(texts, ["delivery", "delivery", "billing", "billing"])
    >>> clf.categorize("Where is my parcel?").labels
    ['delivery']
    """

    def __init__(
        self,
        method: str = "auto",
        *,
        tune: bool = True,
        ngrams: Orders | None = None,
        char_ngrams: Orders | None = None,
        min_df: int | None = None,
        tf: str | None = None,
        idf: str | None = None,
        normalize: bool | None = None,
        lowercase: bool | None = None,
        punctuation: bool | None = None,
        stop_words: str | Iterable[str] | None = None,
        stem: str | None = None,
        tokenizer: Tokenizer | None = None,
        alpha: float | None = None,
        c: float | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        self.method = method
        self.tune = tune
        self.ngrams = ngrams
        self.char_ngrams = char_ngrams
        self.min_df = min_df
        self.tf = tf
        self.idf = idf
        self.normalize = normalize
        self.lowercase = lowercase
        self.punctuation = punctuation
        self.stop_words = stop_words
        self.stem = stem
        self.tokenizer = tokenizer
        self.alpha = alpha
        self.c = c
        self.seed = seed
        self.threads = threads

    def fit(self, texts: Any, labels: Any, sample_weight: Any = None) -> Self:
        """A list of labels for each text, or a 0/1 matrix, makes the model multi-label."""
        # Imported here, so that a process that only predicts starts sooner.
        from sortal.classifier.recipe import check_options
        from sortal.classifier.training import train
        from sortal.classifier.training_set import labelled

        options = self.get_params()
        check_options(options)
        self.model_ = train(options, labelled(texts, labels, sample_weight))
        return self

    @property
    def model(self) -> Model:
        if "model_" not in vars(self):
            raise NotFittedError("This Classifier is not trained. Call fit, or use sortal.load.")
        return self.model_

    @property
    def classes_(self) -> Array:
        labels = self.model.labels
        return np.array(labels, object if isinstance(labels[0], str) else None)

    @property
    def estimate_(self) -> Report | None:
        """The quality to expect, measured out of fold. None with `tune=False`."""
        return self.model.summary.estimate

    def predict(self, texts: Any) -> Any:
        """Each text's best label. Multi-label: a list of labels each, or a 0/1 matrix."""
        model = self.model
        if model.form == "single":
            best = self.map(lambda chunk: model.margins(chunk).argmax(axis=1), texts)
            return self.classes_[np.concatenate(best)]
        if model.form == "matrix":
            return np.concatenate(self.map(lambda c: model.decide(c).assigned, texts), dtype=int)
        names = self.classes_
        return list(chain(*self.map(lambda chunk: model.decide(chunk).label_lists(names), texts)))

    def predict_proba(self, texts: Any) -> Array:
        """Probabilities by [text, label], in the order of `classes_`."""
        return np.concatenate(self.map(lambda chunk: self.model.decide(chunk).probabilities, texts))

    def decision_function(self, texts: Any) -> Array:
        """Margins by [text, label]. As in scikit-learn, two labels give only the second's."""
        margins: Array = np.concatenate(self.map(self.model.margins, texts))
        binary = self.model.form == "single" and margins.shape[1] == 2
        return (
            (margins[:, 1] - margins[:, 0]) / (1 + self.model.scorer.mirrored)
            if binary
            else margins
        )

    def categorize(self, text: str | Mapping[str, str | None] | None) -> Result:
        """The decision on one document, with its scores."""
        if isinstance(text, list | tuple):
            raise InputError("categorize takes one document. For several, use categorize_all.")
        model = self.model
        return Result(model.labels, model.decide(as_documents([text], model.index.fields)), 0)

    def categorize_all(self, texts: Any) -> list[Result]:
        names = self.model.labels
        return [
            Result(names, decisions, row)
            for decisions in self.map(self.model.decide, texts)
            for row in range(len(decisions.best))
        ]

    def score(self, texts: Any, labels: Any) -> float:
        """Micro-F1, which with one label a document is accuracy."""
        from sortal.classifier.testing import test

        return test(self.model, texts, labels, thread_option(self.threads)).micro_f1

    def save(self, path: StrPath) -> None:
        save_model(self.model, path)

    def map(self, function: Callable[[Documents], Answer], texts: Any) -> list[Answer]:
        """Call `function` on consecutive runs of the texts, on this classifier's threads."""
        documents = as_documents(texts, self.model.index.fields)
        return self.model.in_chunks(function, documents, thread_option(self.threads))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(multi_label=True),
            input_tags=InputTags(two_d_array=False, string=True),
        )


def load(
    path: StrPath, *, tokenizer: Tokenizer | None = None, threads: int | None = None
) -> Classifier:
    """Open a saved model. One that was trained with a custom tokenizer needs it again."""
    model = load_model(path, tokenizer)
    classifier = Classifier(threads=threads)
    known = classifier.get_params().keys()
    classifier.set_params(**{k: v for k, v in model.summary.options.items() if k in known})
    classifier.tokenizer, classifier.model_ = tokenizer, model
    return classifier
