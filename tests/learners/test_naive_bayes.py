import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer

from sortal import Classifier, OptionError
from sortal.learners.naive_bayes import NaiveBayes

CHINA = (
    ["Chinese Beijing Chinese", "Chinese Chinese Shanghai", "Chinese Macao", "Tokyo Japan Chinese"],
    ["c", "c", "c", "j"],
)
QUERY = "Chinese Chinese Chinese Tokyo Japan"
WORDS = (
    ["w1 w4", "w1 w3 w4", "w1 w3", "w2", "w4", "w1 w2 w4", "w2 w3", "w1", "w2 w4", "w1 w2 w3"],
    [1] * 4 + [0] * 6,
)


def fit(method, alpha, data):
    return Classifier(f"{method}-nb", tune=False, alpha=alpha).fit(*data)


def joints(classifier, text):
    return np.exp(classifier.map(classifier.model.margins, [text])[0][0])


@pytest.fixture
def uncentred(monkeypatch):
    """Margins are then the log joints themselves, and not their differences alone."""
    monkeypatch.setattr(NaiveBayes, "fit", NaiveBayes.fit_joint)


@pytest.mark.usefixtures("uncentred")
def test_multinomial_worked_example():
    classifier = fit("multinomial", 1, CHINA)
    assert joints(classifier, QUERY) == pytest.approx([81 / 268912, 8 / 59049], rel=1e-12)
    assert joints(classifier, "Chinese") == pytest.approx([3 / 4 * 3 / 7, 1 / 4 * 2 / 9], rel=1e-12)
    assert round(classifier.categorize(QUERY).scores["c"], 6) == 0.689759
    assert classifier.categorize(QUERY + " unknown") == classifier.categorize(QUERY)
    assert round(fit("multinomial", 0.05, CHINA).categorize(QUERY).scores["j"], 6) == 0.992537


@pytest.mark.usefixtures("uncentred")
def test_bernoulli_worked_examples():
    assert round(fit("bernoulli", 1, CHINA).categorize(QUERY).scores["j"], 6) == 0.808933
    unsmoothed = fit("bernoulli", 0, WORDS)
    assert joints(unsmoothed, "w2 w3 w4") == pytest.approx([1 / 30, 1 / 160], rel=1e-12)
    assert unsmoothed.categorize("w2 w3 w4").scores[0] == pytest.approx(16 / 19, rel=1e-12)
    smoothed = fit("bernoulli", 1, WORDS)
    assert smoothed.categorize("w2 w3 w4").scores[0] == pytest.approx(405 / 533, rel=1e-12)


@pytest.mark.usefixtures("uncentred")
def test_bernoulli_from_a_table_of_probabilities():
    table = {"allergy": (100, 90, 70, 40), "cold": (100, 90, 80, 70), "well": (1800, 180, 180, 18)}
    texts, labels = [], []
    for label, (documents, *counts) in table.items():
        symptoms = list(zip(("sneeze", "cough", "fever"), counts, strict=True))
        texts += [
            "patient " + " ".join(s for s, n in symptoms if row < n) for row in range(documents)
        ]
        labels += [label] * documents
    classifier = fit("bernoulli", 0, (texts, labels))
    query = "patient sneeze cough"
    assert joints(classifier, query) == pytest.approx([0.0189, 0.0108, 0.00891], rel=1e-12)
    assert classifier.categorize(query).scores["allergy"] == pytest.approx(70 / 143, rel=1e-12)


@pytest.mark.parametrize("method", ["multinomial", "bernoulli"])
@pytest.mark.parametrize("labels", [CHINA[1], [["c"], ["c"], ["c"], ["c", "j"]]])
def test_no_smoothing_never_gives_nan(method, labels):
    classifier = fit(method, 0, (CHINA[0], labels))
    assert np.isfinite(classifier.predict_proba(["Beijing Tokyo", "Macao", ""])).all()


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize(
    ("method", "oracle"),
    [("multinomial", MultinomialNB(alpha=0.3)), ("bernoulli", BernoulliNB(alpha=0.3))],
)
def test_agrees_with_scikit_learn(topics, method, oracle, multilabel):
    (texts, labels), (unseen, _) = (topics(500, 20, multilabel, seed=seed) for seed in (0, 1))
    targets = MultiLabelBinarizer().fit_transform(labels) if multilabel else labels
    pipeline = make_pipeline(
        CountVectorizer(), OneVsRestClassifier(oracle) if multilabel else oracle
    )
    expected = pipeline.fit(texts, targets).predict_proba(unseen)
    assert fit(method, 0.3, (texts, labels)).predict_proba(unseen) == pytest.approx(
        expected, abs=1e-9
    )


def test_bernoulli_takes_only_presence():
    with pytest.raises(OptionError, match="only with tf='binary'"):
        Classifier("bernoulli-nb", tf="log").fit(*CHINA)
