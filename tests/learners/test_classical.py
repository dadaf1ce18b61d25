"""The linear classics against scikit-learn, or against their formulas written densely."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import ComplementNB
from sklearn.preprocessing import label_binarize, normalize

from sortal import Classifier, Vectorizer
from sortal.learners.descent import shuffle


@pytest.fixture(scope="module", params=[3, 18])
def data(request, topics):
    return *topics(120, request.param), topics(40, request.param, seed=1)[0]


def dense(data, **options):
    texts, labels, unseen = data
    vectorizer = Vectorizer(**options)
    matrix = vectorizer.fit_transform(texts).toarray().astype(float)
    truth = label_binarize(labels, classes=sorted(set(labels))).astype(bool)
    return matrix, truth, vectorizer.transform(unseen).toarray()


def margins(data, method, **options):
    return Classifier(method, tune=False, **options).fit(*data[:2]).decision_function(data[2])


def with_constant(matrix):
    return np.column_stack([matrix, np.ones(len(matrix))])


def turns(count, epochs):
    order = np.arange(count, dtype=np.int32)
    for epoch in range(epochs):
        shuffle(order, epoch + 1)
        yield from order


def test_complement_nb(data):
    matrix, _, unseen = dense(data, tf="count", idf="none", normalize=False)
    expected = ComplementNB(alpha=0.5).fit(matrix, data[1]).predict_proba(unseen)
    ours = Classifier("complement-nb", tune=False, alpha=0.5).fit(*data[:2])
    assert ours.predict_proba(data[2]) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("gamma", [0, 4])
def test_rocchio(data, gamma):
    matrix, truth, unseen = dense(data, tf="max", idf="plain", normalize=False)
    prototypes = [
        16 * matrix[own].mean(axis=0) - gamma * matrix[~own].mean(axis=0) for own in truth.T
    ]
    expected = normalize(unseen) @ normalize(prototypes).T
    assert margins(data, "rocchio", gamma=gamma) == pytest.approx(expected, abs=1e-5)


def test_llsf(data):
    matrix, truth, unseen = dense(data)
    ridge = Ridge(alpha=1 / (2 * 3), fit_intercept=False).fit(with_constant(matrix), 2 * truth - 1)
    assert margins(data, "llsf", c=3) == pytest.approx(
        ridge.predict(with_constant(unseen)), abs=2e-3
    )


@pytest.mark.parametrize("average", [False, True])
@pytest.mark.parametrize("method", ["perceptron", "widrow-hoff"])
def test_additive_updates(data, method, average):
    # Whole counts keep the perceptron's ties exact.
    options = {"tf": "count", "idf": "none", "normalize": False} if method == "perceptron" else {}
    matrix, truth, unseen = dense(data, **options)
    matrix, signs, history = with_constant(matrix), 2 * truth - 1, []
    weights = np.zeros((matrix.shape[1], truth.shape[1]))
    for row in turns(len(matrix), 3):
        x, y = matrix[row], signs[row]
        step = (
            y * (y * (x @ weights) <= 0) if method == "perceptron" else -2 * 0.1 * (x @ weights - y)
        )
        history.append(weights := weights + np.outer(x, step))
    expected = with_constant(unseen) @ (np.mean(history, axis=0) if average else weights)
    assert margins(data, method, epochs=3, average=average, **options) == pytest.approx(
        expected, abs=2e-3
    )


@pytest.mark.parametrize("balanced", [False, True])
def test_winnow(data, balanced):
    matrix, truth, unseen = dense(data)
    start = np.full((matrix.shape[1], truth.shape[1]), 1 / matrix.sum(axis=1).mean())
    plus, minus = start * (1 + balanced), start * balanced
    for row in turns(len(matrix), 3):
        x, y = matrix[row], 2 * truth[row] - 1
        factors = 1.5 ** np.outer(x > 0, y * (y * (x @ (plus - minus) - 1) <= 0))
        plus, minus = plus * factors, minus / factors
    ours = margins(data, "winnow", epochs=3, rate=0.5, balanced=balanced)
    assert ours == pytest.approx(unseen @ (plus - minus) - 1, abs=1e-3)


@pytest.mark.parametrize("hidden", [7, 32])
def test_mlp_learns_what_no_linear_method_can(hidden):
    texts, labels = ["x", "x a", "x b", "x a b"] * 50, [0, 1, 1, 0] * 50
    options = {"tune": False, "idf": "none", "normalize": False}
    assert Classifier("svm", **options).fit(texts, labels).score(texts, labels) < 1
    assert Classifier("mlp", hidden=hidden, **options).fit(texts, labels).score(texts, labels) == 1
