"""Turn labelled text into a classifier that is fast, accurate and can say why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sortal.base.errors import InputError, ModelFileError, NotFittedError, OptionError, SortalError
from sortal.base.version import __version__

if TYPE_CHECKING:
    from sortal.classifier.classifier import Classifier, load
    from sortal.classifier.explanation import Explanation
    from sortal.classifier.result import Result
    from sortal.corpus.corpus import Corpus
    from sortal.corpus.reading import read
    from sortal.evaluation.audit import Audit, audit
    from sortal.evaluation.compare import Comparison, compare
    from sortal.evaluation.curve import Curve, curve
    from sortal.evaluation.drift import Drift, drift
    from sortal.evaluation.evaluate import evaluate, evaluate_files
    from sortal.evaluation.evaluation import Evaluation
    from sortal.evaluation.installing import promote
    from sortal.evaluation.promotion import Promotion, compare_models
    from sortal.evaluation.rule_advice import Advice, suggest_rules
    from sortal.evaluation.rule_check import RuleCheck, check_rules
    from sortal.evaluation.terms import rank_terms
    from sortal.index.vectorizer import Vectorizer
    from sortal.measures.report import Report
    from sortal.reader.reading_list import ReadingList
    from sortal.reader.recommender import Recommender
    from sortal.search.index import SearchIndex

__all__ = [
    "Advice",
    "Audit",
    "Classifier",
    "Comparison",
    "Corpus",
    "Curve",
    "Drift",
    "Evaluation",
    "Explanation",
    "InputError",
    "ModelFileError",
    "NotFittedError",
    "OptionError",
    "Promotion",
    "ReadingList",
    "Recommender",
    "Report",
    "Result",
    "RuleCheck",
    "SearchIndex",
    "SortalError",
    "Vectorizer",
    "__version__",
    "audit",
    "check_rules",
    "compare",
    "compare_models",
    "curve",
    "drift",
    "evaluate",
    "evaluate_files",
    "load",
    "promote",
    "rank_terms",
    "read",
    "suggest_rules",
]

# Imported on first use, so that `sortal --help` waits for neither Numba nor Polars.
_MODULES = {
    "Advice": "evaluation.rule_advice",
    "Audit": "evaluation.audit",
    "Classifier": "classifier.classifier",
    "Comparison": "evaluation.compare",
    "Corpus": "corpus.corpus",
    "Curve": "evaluation.curve",
    "Drift": "evaluation.drift",
    "Evaluation": "evaluation.evaluation",
    "Explanation": "classifier.explanation",
    "Promotion": "evaluation.promotion",
    "ReadingList": "reader.reading_list",
    "Recommender": "reader.recommender",
    "Report": "measures.report",
    "Result": "classifier.result",
    "RuleCheck": "evaluation.rule_check",
    "SearchIndex": "search.index",
    "Vectorizer": "index.vectorizer",
    "audit": "evaluation.audit",
    "check_rules": "evaluation.rule_check",
    "compare": "evaluation.compare",
    "compare_models": "evaluation.promotion",
    "curve": "evaluation.curve",
    "drift": "evaluation.drift",
    "evaluate": "evaluation.evaluate",
    "evaluate_files": "evaluation.evaluate",
    "load": "classifier.classifier",
    "promote": "evaluation.installing",
    "rank_terms": "evaluation.terms",
    "read": "corpus.reading",
    "suggest_rules": "evaluation.rule_advice",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'sortal' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"sortal.{_MODULES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return list(__all__)
