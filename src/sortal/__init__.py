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
    from sortal.evaluation.audit import Audit, audit
    from sortal.evaluation.compare import Comparison, compare
    from sortal.evaluation.curve import Curve, curve
    from sortal.evaluation.evaluate import evaluate
    from sortal.evaluation.evaluation import Evaluation
    from sortal.evaluation.terms import rank_terms
    from sortal.index.vectorizer import Vectorizer
    from sortal.measures.report import Report

__version__ = "0.1.0"
__all__ = [
    "Audit",
    "Classifier",
    "Comparison",
    "Corpus",
    "Curve",
    "Evaluation",
    "Explanation",
    "InputError",
    "ModelFileError",
    "NotFittedError",
    "OptionError",
    "Report",
    "Result",
    "SortalError",
    "Vectorizer",
    "audit",
    "compare",
    "curve",
    "evaluate",
    "load",
    "rank_terms",
    "read",
]

# Imported on first use, so that `sortal --help` waits for neither Numba nor Polars.
_MODULES = {
    "Audit": "evaluation.audit",
    "Classifier": "classifier.classifier",
    "Comparison": "evaluation.compare",
    "Corpus": "corpus.corpus",
    "Curve": "evaluation.curve",
    "Evaluation": "evaluation.evaluation",
    "Explanation": "classifier.explanation",
    "Report": "measures.report",
    "Result": "classifier.result",
    "Vectorizer": "index.vectorizer",
    "audit": "evaluation.audit",
    "compare": "evaluation.compare",
    "curve": "evaluation.curve",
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
