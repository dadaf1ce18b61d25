"""What every method in the registry must do. A new method is tested here without a new line."""

import pickle

import numpy as np
import pytest

import sortal
from sortal import Classifier
from sortal.learners.registry import METHODS

ONLINE = ("perceptron", "winnow", "widrow-hoff")
SHAPES = {"binary": (2, False), "few": (5, False), "many": (37, False), "multi-label": (18, True)}


@pytest.fixture(scope="module", params=METHODS)
def method(request):
    return request.param


@pytest.fixture(scope="module", params=[False, True], ids=["plain", "tuned"])
def tune(request):
    return request.param


@pytest.fixture(scope="module", params=SHAPES)
def data(request, topics):
    labels, multilabel = SHAPES[request.param]
    options = {"labels": labels, "multilabel": multilabel, "signal": 0.7}
    return topics(1200, **options), topics(300, **options, seed=1)


@pytest.fixture(scope="module")
def fitted(method, tune, data):
    return Classifier(method, tune=tune, threads=1).fit(*data[0])


def test_learns(fitted, data):
    report = sortal.evaluate(fitted, *data[1])
    assert report.micro_f1 > (0.6 if report.multilabel else 0.95)


def test_probabilities_agree_with_predictions(fitted, data):
    texts, _ = data[1]
    probabilities = fitted.predict_proba(texts)
    assert probabilities.shape == (len(texts), len(fitted.classes_))
    assert ((probabilities >= 0) & (probabilities <= 1)).all()
    results = fitted.categorize_all(texts)
    for result in results:
        assert {label for label, value in result.strength.items() if value > 1} == set(
            result.labels
        )
    if fitted.model.form == "single":
        assert probabilities.sum(axis=1) == pytest.approx(1)
        assert (fitted.classes_[probabilities.argmax(axis=1)] == fitted.predict(texts)).all()
    else:
        assert [result.labels for result in results] == fitted.predict(texts)


def test_a_text_scores_alike_alone_and_in_a_batch(fitted, data):
    texts = data[1][0][:20]
    assert [fitted.categorize(text) for text in texts] == fitted.categorize_all(texts)


def test_saving_and_pickling_change_nothing(fitted, data, tmp_path):
    texts, _ = data[1]
    fitted.save(tmp_path / "m.sortal")
    for copy in (sortal.load(tmp_path / "m.sortal"), pickle.loads(pickle.dumps(fitted))):
        assert np.array_equal(copy.predict_proba(texts), fitted.predict_proba(texts))
        assert copy.estimate_ == fitted.estimate_


def test_the_file_is_the_same_at_any_thread_count(method, tune, fitted, data, tmp_path):
    fitted.save(tmp_path / "one")
    Classifier(method, tune=tune, threads=3).fit(*data[0]).save(tmp_path / "three")
    assert (tmp_path / "one").read_bytes() == (tmp_path / "three").read_bytes()


def test_contributions_and_the_bias_add_up_to_the_margin(fitted, data):
    for text in data[1][0][:5]:
        (margins,), label = fitted.decision_function([text]), fitted.classes_[-1]
        explanation = fitted.explain(text, label)
        total = explanation.bias + sum(term.contribution for term in explanation.terms)
        assert total == pytest.approx(explanation.margin, abs=1e-9)
        assert total == pytest.approx(np.ravel(margins)[-1], abs=1e-4)


def test_the_strongest_term_is_the_labels_own(fitted):
    strongest = fitted.strongest_terms(1).values()
    own = [f"t{number}w" in "".join(terms) for number, terms in enumerate(strongest)]
    assert sum(own) >= len(own) - 1  # rules may leave one label to "otherwise"


def test_tuned_probabilities_are_calibrated(method, topics):
    train, test = (topics(size, 6, confusion=0.6, seed=size) for size in (2000, 4000))
    report = sortal.evaluate(Classifier(method).fit(*train), *test)
    assert report.accuracy < 0.9
    assert report.calibration_error < (0.07 if method in ("tree", "ripper") else 0.04)


def test_no_evidence_is_unsure(fitted):
    results = fitted.categorize_all(["", " \n", None, "жжж"])
    assert [result.unsure for result in results] == ["empty text"] * 3 + ["no known term"]
    assert all(
        result.labels == [] and np.isfinite([*result.scores.values()]).all() for result in results
    )


def test_heavy_rows_outweigh_light_ones(method, topics):
    (texts, labels), unseen = topics(200, 2, signal=0.7), topics(200, 2, signal=0.7, seed=1)
    options = {"tune": False, "average": True} if method in ONLINE else {"tune": False}
    classifier = Classifier(method, **options).fit(
        texts * 2, labels + labels[::-1], [1] * 200 + [0.05] * 200
    )
    assert classifier.score(*unseen) > 0.85


@pytest.mark.parametrize(
    "method", ["svm", "nbsvm", "logistic", "llsf", "multinomial-nb", "rocchio"]
)
def test_a_row_of_weight_two_is_two_rows(method, data):
    (texts, labels), (unseen, _) = data
    texts, labels = texts[:150], labels[:150]
    options = {"tune": False, "idf": "none"}
    weighted = Classifier(method, **options).fit(texts, labels, [2] * 50 + [1] * 100)
    repeated = Classifier(method, **options).fit(texts + texts[:50], labels + labels[:50])
    assert weighted.predict_proba(unseen) == pytest.approx(repeated.predict_proba(unseen), abs=0.01)


@pytest.mark.parametrize("labels", [["a", "b"], [["a"], ["a", "b"]], [["a"], []]])
def test_two_documents_are_enough(method, tune, labels):
    classifier = Classifier(method, tune=tune).fit(["red apple", "blue sky"], labels)
    assert np.isfinite(classifier.predict_proba(["red", "sky", ""])).all()
