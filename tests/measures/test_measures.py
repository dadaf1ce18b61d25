import numpy as np
import pytest
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer

import sortal
from sortal.corpus.labels import as_labels
from sortal.measures.folds import assign_folds
from sortal.measures.ranking import Ranking, best_first
from sortal.measures.report import calibration_error


@pytest.mark.parametrize("multilabel", [False, True])
def test_report_agrees_with_scikit_learn(topics, multilabel):
    train, (texts, labels) = (topics(400, 6, multilabel, signal=0.1, seed=seed) for seed in (0, 1))
    classifier = sortal.Classifier(tune=False).fit(*train)
    report = sortal.evaluate(classifier, texts, labels)
    pair = labels, classifier.predict(texts)
    if multilabel:
        pair = tuple(map(MultiLabelBinarizer().fit(labels).transform, pair))
    else:
        assert report.confusion.tolist() == metrics.confusion_matrix(*pair).tolist()
    assert 0 < report.accuracy == metrics.accuracy_score(*pair) < 1
    for kind in ("micro", "macro"):
        ours = [getattr(report, f"{kind}_{name}") for name in ("precision", "recall", "f1")]
        assert ours == pytest.approx(
            metrics.precision_recall_fscore_support(*pair, average=kind)[:3]
        )
    rows = [list(row.values())[:4] for row in report.per_label.values()]
    assert np.array(rows) == pytest.approx(
        np.transpose(metrics.precision_recall_fscore_support(*pair))
    )


def test_unseen_labels_are_misses_and_absent_ones_have_no_figures():
    classifier = sortal.Classifier(tune=False).fit(["red", "green", "blue"], ["r", "g", "b"])
    report = sortal.evaluate(classifier, ["red", "green", "green", "?"], ["r", "g", "lime", "lime"])
    assert (report.accuracy, report.coverage, report.baseline) == (0.5, 0.75, 0)
    assert report.unseen_labels == ["lime"]
    assert report.per_label["lime"]["recall"] == 0
    assert report.per_label["b"]["f1"] is None


def test_calibration_error():
    confidence, right = np.array([0.9, 0.9, 0.5, 1.0]), np.array([True, False, True, True])
    assert calibration_error(confidence, right) == pytest.approx(2 / 4 * 0.4 + 1 / 4 * 0.5)


def test_folds_are_stratified_by_the_rarest_label():
    labels = [["common"]] * 90 + [["common", "rare"]] * 10
    folds = assign_folds(as_labels(labels).matrix, np.arange(100), 5, seed=0)
    assert np.bincount(folds).tolist() == [20] * 5
    assert np.bincount(folds[90:]).tolist() == [2] * 5


def test_a_group_shares_a_fold():
    folds = assign_folds(as_labels(["a", "b"] * 50).matrix, np.arange(100) % 25, 5, seed=0)
    assert (folds.reshape(4, 25) == folds[:25]).all()


@pytest.mark.parametrize(("width", "count"), [(5, 9), (100, 1), (100, 10), (100, 60), (100, 500)])
def test_the_best_scores_come_first_and_of_ties_the_earliest(width, count):
    scores = np.random.default_rng(0).random((40, width))
    scores[::2] = scores[::2].round(1)
    expected = np.argsort(-scores, axis=1, kind="stable")[:, :count]
    assert best_first(scores, count).tolist() == expected.tolist()


def test_the_likeliest_label_keeps_a_lead_that_float32_would_lose():
    ranking = Ranking.of(np.array([[0.4, 0.4 + 1e-10, 0.2], [0.4, 0.4, 0.2]]), among=2)
    assert best_first(ranking.odds, 3).tolist() == [[1, 0, 2], [0, 1, 2]]
