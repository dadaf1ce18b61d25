"""A model's answers on labelled documents, measured."""

from typing import Any

import numpy as np

from sortal.base.errors import InputError
from sortal.classifier.model import Model
from sortal.classifier.training_set import labelled
from sortal.measures.report import Answers, Report, measure


def test(model: Model, texts: Any, labels: Any, threads: int | None) -> Report:
    documents, truth, _ = labelled(texts, labels, fields=model.index.fields)
    if model.form == "single" and truth.form != "single" and (truth.matrix.lengths != 1).any():
        raise InputError(
            "The model gives each document one label, and these documents have several or none."
        )
    # A file's labels are text, even where the model learned them as numbers.
    numbers: dict[Any, int] = {str(name): at for at, name in enumerate(model.labels)}
    numbers |= {name: at for at, name in enumerate(model.labels)}
    names = truth.names
    if truth.form == "matrix" and names == list(range(len(model.labels))):
        names = model.labels  # columns without names are in the order of the model's labels
    unseen = [name for name in names if name not in numbers and str(name) not in numbers]
    numbers |= {name: at for at, name in enumerate(unseen, len(model.labels))}
    targets = np.array([numbers.get(name, numbers.get(str(name))) for name in names], np.int32)
    answers = model.in_chunks(
        lambda chunk: model.decider.answers(model.decide(chunk)), documents, threads
    )
    everything = [*model.labels, *unseen]
    matrix = truth.matrix.project(targets, len(everything))
    return measure(matrix, Answers.join(answers), everything, model.form != "single")
