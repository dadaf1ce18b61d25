"""A model's answers on labelled documents, measured."""

from dataclasses import replace
from typing import Any

import numpy as np

from sortal.base.errors import OptionError
from sortal.classifier.labelled import labelled
from sortal.classifier.model import Model
from sortal.decide.thresholds import pcut
from sortal.measures.report import Answers, Report, measure


def assess(
    model: Model, texts: Any, labels: Any, threads: int | None, by_priors: bool = False
) -> Report:
    data = labelled(texts, labels, fields=model.index.fields)
    truth, names = data.truth_for(model.labels, model.decider.multilabel)
    if by_priors:
        if not model.decider.multilabel:
            raise OptionError("pcut is for multi-label models, and this one gives one label each.")
        chances = model.in_chunks(lambda c: model.decide(c).probabilities, data.documents, threads)
        priors = np.array(model.summary.label_counts) / model.summary.documents
        thresholds = pcut(np.concatenate(chances), priors)
        model = replace(model, decider=replace(model.decider, thresholds=thresholds))
    answers = model.in_chunks(
        lambda chunk: model.decider.answers(model.decide(chunk)), data.documents, threads
    )
    return measure(truth, Answers.join(answers), names, model.decider.multilabel)
