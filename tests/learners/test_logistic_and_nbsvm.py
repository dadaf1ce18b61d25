import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from sortal import Classifier, Vectorizer


@pytest.mark.parametrize("c", [1, 100])
@pytest.mark.parametrize(
    ("documents", "count", "error"), [(300, 2, 0.005), (300, 20, 0.005), (5000, 4, 0.2)]
)
def test_logistic_matches_liblinear(topics, documents, count, error, c):
    train, (unseen, _) = topics(documents, count), topics(200, count, seed=1)
    oracle = OneVsRestClassifier(LogisticRegression(C=c, solver="liblinear", tol=1e-7))
    expected = make_pipeline(Vectorizer(), oracle).fit(*train).decision_function(unseen)
    ours = Classifier("logistic", c=c, tune=False).fit(*train)
    assert np.sqrt(np.mean((ours.decision_function(unseen) - expected) ** 2)) < error
    if count == 2:
        assert ours.predict_proba(unseen)[:, 1] == pytest.approx(expit(expected), abs=0.005)


@pytest.mark.parametrize("count", [2, 18])
@pytest.mark.parametrize("power", [0.5, 1])
def test_nbsvm_is_an_svm_on_scaled_terms(topics, count, power):
    (texts, labels), (unseen, _) = topics(300, count), topics(50, count, seed=1)
    vectorizer = Vectorizer()
    matrix = vectorizer.fit_transform(texts).toarray()
    ours = Classifier("nbsvm", tune=False, alpha=0.5, ratio_power=power).fit(texts, labels)

    own = np.array(labels) == ours.classes_[-1]
    p, q = (matrix[own] > 0).sum(axis=0), (matrix[~own] > 0).sum(axis=0)
    share = (p.sum() + 1) / (p.sum() + q.sum() + 2)
    scales = abs(np.log((p + share) / share / ((q + 1 - share) / (1 - share)))) ** power
    scales *= np.linalg.norm(matrix) / np.linalg.norm(matrix * scales)
    oracle = LinearSVC(tol=1e-7).fit(matrix * scales, own)
    expected = oracle.decision_function(vectorizer.transform(unseen).toarray() * scales)
    assert ours.decision_function(unseen).reshape(50, -1)[:, -1] == pytest.approx(
        expected, abs=0.005
    )
