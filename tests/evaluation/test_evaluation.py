import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer

import sortal
from sortal.base.sparse import Rows
from sortal.measures import ranking
from sortal.measures.outcomes import Answers, Outcomes
from sortal.measures.ranking import RankedCases
from sortal.measures.report import measure


def test_ranking_measures_by_hand():
    cases = RankedCases(np.array([9.0, 7, 5]), np.array([9.0, 8, 7, 6, 5, 4]), 3)
    assert cases.break_even() == pytest.approx(2 / 3)
    assert cases.average_precision() == pytest.approx((4 * 1 + 3 * 2 / 3 + 4 * 3 / 5) / 11)
    tied = RankedCases(np.array([2.0, 1]), np.array([2.0, 1, 1, 1, 1]), 2)
    assert tied.break_even() == pytest.approx((1 + 1 / 4) / 2)


@pytest.mark.parametrize("multilabel", [False, True])
def test_ranking_measures_agree_with_dense_formulas(topics, multilabel, monkeypatch):
    train, (texts, labels) = (topics(400, 6, multilabel, confusion=0.6, seed=s) for s in (0, 1))
    classifier = sortal.Classifier().fit(*train)
    report, chances = (
        sortal.evaluate(classifier, texts, labels, precision_at=2),
        classifier.predict_proba(texts),
    )
    truth = MultiLabelBinarizer().fit_transform(labels if multilabel else zip(labels))
    for row, true, own in zip(report.rows(), truth.T, chances.T, strict=True):
        precision, recall, _ = (a[:-1] for a in metrics.precision_recall_curve(true, own))
        points = [precision[recall >= step / 10 - 1e-9].max() for step in range(11)]
        assert row["average_precision"] == pytest.approx(np.mean(points))
        assert row["break_even"] == pytest.approx(true[np.argsort(-own)[: true.sum()]].mean())
    top = np.take_along_axis(truth, np.argsort(-chances)[:, :2], axis=1)
    assert report.precision_at == {2: pytest.approx(top.mean())}
    assert report.recall_at == {2: pytest.approx(top.sum() / truth.sum())}
    pooled = truth.ravel()[np.argsort(-chances.ravel())[: truth.sum()]].mean()
    assert report.micro_break_even == pytest.approx(pooled)

    monkeypatch.setattr(ranking, "_MOST_SCORES", 0)
    monkeypatch.setattr(ranking.limits, "RANKS", 4)
    shallow = sortal.evaluate(classifier, texts, labels, precision_at=2)
    assert shallow.ranking.labels.shape == (400, 4)
    assert shallow.macro_break_even == pytest.approx(report.macro_break_even, abs=0.01)


def random_report(random, count, multilabel):
    shares = 0.6 ** np.arange(6)
    if multilabel:
        truth = random.random((count, 6)) < shares / 2
        given = np.where(random.random((count, 1)) < 0.3, random.random((count, 6)) < 0.2, truth)
    else:
        true = random.choice(6, count, p=shares / shares.sum())
        said = np.where(random.random(count) < 0.3, random.integers(6, size=count), true)
        truth, given = np.eye(6)[true], np.eye(6)[said]
    answers = Answers(Rows.of_dense(given), given.argmax(1), np.ones(count), np.ones(count, bool))
    return measure(Outcomes(Rows.of_dense(truth), answers), list("abcdef"), multilabel, 0)


@pytest.mark.parametrize("multilabel", [False, True])
def test_intervals_hold_the_true_figure_nineteen_times_in_twenty(multilabel):
    random = np.random.default_rng(0)
    true = random_report(random, 200_000, multilabel)
    samples = [random_report(random, 300, multilabel).intervals for _ in range(500)]
    for name in ("accuracy", "micro_f1", "macro_f1"):
        held = [each[name][0] <= getattr(true, name) <= each[name][1] for each in samples]
        assert 0.92 < np.mean(held) < 0.98, name


def test_the_interval_of_accuracy_is_wilsons():
    report = random_report(np.random.default_rng(0), 50, False)
    expected = stats.binomtest(sum(report.hits), 50).proportion_ci(method="wilson")
    assert report.intervals["micro_f1"] == pytest.approx(list(expected), abs=1e-6)


def test_confused_pairs_mistakes_and_overlap(caplog):
    colours = ["red", "blue", "green"]
    classifier = sortal.Classifier(tune=False).fit(colours, colours)
    texts, labels = ["red blue blue blue", "blue", "green green", "RED "], ["red"] * 4
    report = sortal.evaluate(classifier, texts, labels, ids=list("wxyz"), training=colours)
    assert report.confused_pairs[0] == {"true": "red", "predicted": "blue", "documents": 2}
    assert report.overlap == {"documents": 2, "micro_f1_without": 0}
    assert "holds 2 texts of the 4" in caplog.text
    *_, least = report.mistakes()
    assert least[:3] == ("w", ["red"], ["blue"])
    assert [(t.term, t.contribution > 0) for t in least.explanation.terms] == [
        ("blue", True),
        ("red", False),
    ]


def test_confusion_of_several_labels():
    classifier = sortal.Classifier("multinomial-nb", tune=False)
    classifier.fit(["red " * 5, "blue " * 5, "green " * 5], [["r"], ["b"], ["g"]])
    report = sortal.evaluate(classifier, ["red red", "blue blue"], [["b", "g"], ["b"]])
    assert [(p["true"], p["predicted"]) for p in report.confused_pairs] == [("b", "r"), ("g", "r")]
