import numpy as np
import pytest

import sortal
from sortal import Classifier
from sortal.base.sparse import Rows
from sortal.classifier.training_set import TrainingSet
from sortal.index.twins import Twins


def test_twins_have_the_same_count_in_every_document():
    counts = np.array([[1, 1, 2, 0, 0, 1], [3, 3, 3, 0, 0, 3], [0, 0, 0, 1, 1, 1]])
    twins = Twins.of(Rows.of_dense(counts))
    assert twins.eldest.tolist() == [0, 0, 2, 3, 3, 5]
    assert twins.sizes.tolist() == [2, 0, 1, 2, 0, 1]


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"min_df": 2, "tf": "bm25"},
        {"method": "svm"},
        {"method": "logistic"},
        {"method": "llsf"},
        {"method": "multinomial-nb"},
        {"method": "complement-nb"},
    ],
    ids=str,
)
def test_merging_twins_changes_no_answer(tickets, monkeypatch, options, multilabel):
    texts = [f"{text} code{row % 40}x" for row, text in enumerate(tickets.texts)]
    labels = [
        [label, f"group {row % 2}"] if multilabel else label
        for row, label in enumerate(tickets.labels)
    ]
    merged = Classifier(**options).fit(texts, labels)
    monkeypatch.setattr(TrainingSet, "merges_twins", lambda *_: False)
    plain = Classifier(**options).fit(texts, labels)
    assert merged.model.summary.settings == plain.model.summary.settings
    assert merged.predict_proba(texts) == pytest.approx(plain.predict_proba(texts), abs=5e-3)


def test_terms_of_no_document_are_no_twins_of_the_others():
    for width in range(2, 60):
        counts = np.eye(width)
        counts[0, 0] = 0
        assert Twins.of(Rows.of_dense(counts)).eldest.tolist() == list(range(width))


def test_merging_twins_changes_no_answer_in_a_split_that_lacks_terms(tickets, monkeypatch):
    merged = sortal.compare(tickets.texts, tickets.labels, ["auto"]).scores["auto"]
    monkeypatch.setattr(TrainingSet, "merges_twins", lambda *_: False)
    plain = sortal.compare(tickets.texts, tickets.labels, ["auto"]).scores["auto"]
    assert merged == pytest.approx(plain, abs=0.03)
