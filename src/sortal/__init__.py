"""Turn labelled text into a classifier that is fast, accurate and can say why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sortal.base.errors import InputError, ModelFileError, NotFittedError, OptionError, SortalError

if TYPE_CHECKING:
    from sortal.classifier.classifier import Classifier, load
    from sortal.classifier.explanation import Explanation
    from sortal.classifier.result import Result
    from sortal.corpus.corpus import Corpus
    from sortal.corpus.reading import read
    from sortal.evaluation.evaluate import evaluate
    from sortal.evaluation.terms import rank_terms
    from sortal.index.vectorizer import Vectorizer
    from sortal.measures.report import Report

__version__ = "0.1.0"
__all__ = [
    "Classifier",
    "Corpus",
    "Explanation",
    "InputError",
    "ModelFileError",
    "NotFittedError",
    "OptionError",
    "Report",
    "Result",
    "SortalError",
    "Vectorizer",
    "evaluate",
    "load",
    "rank_terms",
    "read",
]

# Imported on first use, so that `sortal --help` waits for neither Numba nor Polars.
_MODULES = {
    "Classifier": "classifier.classifier",
    "Corpus": "corpus.corpus",
    "Explanation": "classifier.explanation",
    "Report": "measures.report",
    "Result": "classifier.result",
    "Vectorizer": "index.vectorizer",
    "evaluate": "evaluation.evaluate",
    "load": "classifier.classifier",
    "rank_terms": "evaluation.terms",
    "read": "corpus.reading",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'sortal' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"sortal.{_MODULES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
