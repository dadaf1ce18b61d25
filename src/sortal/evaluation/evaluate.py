"""Measure a trained classifier on labelled texts."""

from typing import Any

from sortal.base.options import thread_option
from sortal.classifier.assessment import assess
from sortal.classifier.classifier import Classifier
from sortal.measures.report import Report


def evaluate(classifier: Classifier, texts: Any, labels: Any, *, pcut: bool = False) -> Report:
    """A label that the classifier never learned counts as a miss, and the report lists it.

    With `pcut`, each label of a multi-label model goes to its prior's share of these very texts.
    """
    return assess(classifier.model, texts, labels, thread_option(classifier.threads), pcut)
