import numpy as np
import pytest
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from sortal import Classifier, Vectorizer


def margins(topics, documents, count, multilabel, c):
    texts, labels = topics(documents, count, multilabel)
    unseen = topics(200, count, multilabel, seed=1)[0] + texts[:50]
    oracle = make_pipeline(Vectorizer(ngrams=2), OneVsRestClassifier(LinearSVC(C=c, tol=1e-6)))
    oracle.fit(texts, MultiLabelBinarizer().fit_transform(labels) if multilabel else labels)
    ours = Classifier("svm", ngrams=2, c=c, tune=False).fit(texts, labels)
    return ours.decision_function(unseen), oracle.decision_function(unseen)


@pytest.mark.parametrize("c", [0.1, 1, 20])
@pytest.mark.parametrize(("count", "multilabel"), [(2, False), (3, False), (35, False), (17, True)])
def test_small_problems_match_liblinear(topics, count, multilabel, c):
    ours, expected = margins(topics, 300, count, multilabel, c)
    assert ours == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("count", [2, 20])
def test_large_problems_stop_near_liblinear(topics, count):
    ours, expected = margins(topics, 6000, count, False, 1)
    assert np.sqrt(np.mean((ours - expected) ** 2)) < 0.04


def test_the_order_of_rows_hardly_matters(topics):
    texts, labels = topics(3000, 4, signal=0.15)
    unseen = topics(1000, 4, signal=0.15, seed=1)
    by_label = zip(*sorted(zip(texts, labels, strict=True), key=lambda row: row[1]), strict=True)
    scores = [
        Classifier("svm", tune=False).fit(*d).score(*unseen) for d in ((texts, labels), by_label)
    ]
    assert scores[0] == pytest.approx(scores[1], abs=0.01)
