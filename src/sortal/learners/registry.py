"""The methods by name. A learner's module is imported only when it is asked for."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sortal.learners.learner import Learner

METHODS = {
    "svm": "svm.Svm",
    "nbsvm": "nbsvm.NbSvm",
    "logistic": "logistic.Logistic",
    "multinomial-nb": "naive_bayes.MultinomialNb",
    "bernoulli-nb": "naive_bayes.BernoulliNb",
}


def learner_class(method: str) -> "type[Learner]":
    module, name = METHODS[method].split(".")
    learner: type[Learner] = getattr(import_module(f"{__package__}.{module}"), name)
    return learner
