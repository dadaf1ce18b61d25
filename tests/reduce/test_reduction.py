import math

import numpy as np
import pytest
from sklearn.decomposition import TruncatedSVD

import sortal
from sortal import Classifier, OptionError, Vectorizer
from sortal.corpus.labels import as_labels
from sortal.learners.registry import METHODS, learner_class
from sortal.reduce.extraction import latent_dimensions, term_clusters
from sortal.reduce.filters import FILTERS
from sortal.reduce.selection import wrapper_selection

TEXTS = ["w1 w4", "w1 w3 w4", "w1 w3", "w2", "w4", "w1 w2 w4", "w2 w3", "w1", "w2 w4", "w1 w2 w3"]
LABELS = [1] * 4 + [0] * 6
TABLE = {
    "document-frequency": [6, 5, 4, 5],
    "dia": [1 / 2, 1 / 5, 1 / 2, 2 / 5],
    "information-gain": [0.046439, 0.124511, 0.019973, 0],
    "mutual-information": [0.321928, -1, 0.321928, 0],
    "chi-square": [5 / 8, 5 / 3, 5 / 18, 0],
    "ngl": [0.790569, -1.290994, 0.527046, 0],
    "odds-ratio": [3.5 / 1.5, 1.5 * 2.5 / 4.5 / 3.5, 4.5 / 2.5, 1],  # a half added to each cell
    "gss": [3 / 50, -1 / 10, 1 / 25, 0],
    "relevancy": [math.log(11 / 8), math.log(1 / 2), math.log(4 / 3), 0],
}


def scores(**options):
    return [term.score for term in sorted(sortal.rank_terms(TEXTS, LABELS, **options))]


def vocabulary(classifier):
    return set(classifier.model.index.feature_names())


@pytest.mark.parametrize("name", FILTERS)
def test_the_filter_table(name):
    assert scores(select=name, for_label=1) == pytest.approx(TABLE[name], abs=1e-6)


def test_scopes():
    own, other = (np.array(scores(select="dia", for_label=label)) for label in (1, 0))
    assert scores(select="dia") == pytest.approx(np.maximum(own, other))
    assert scores(select="dia", scope="sum") == pytest.approx(own + other)
    assert scores(select="dia", scope="weighted-sum") == pytest.approx(0.4 * own + 0.6 * other)


def test_a_share_or_a_count_is_kept():
    def kept(**options):
        return vocabulary(Classifier(tune=False, **options).fit(TEXTS, LABELS))

    assert kept(features_kept=0.25) == {"w1"}
    assert kept(select="chi-square", features_kept=2) == {"w1", "w2"}
    assert kept(features_kept=0) == kept(features_kept=1) == {"w1", "w2", "w3", "w4"}


def test_local_selection_gives_each_label_its_own_terms(topics):
    texts, labels = topics(400, 4, multilabel=True)
    classifier = Classifier("svm", tune=False, select="ngl", scope="local", features_kept=2).fit(
        texts, labels
    )
    for number, label in enumerate(classifier.classes_):
        terms = classifier.explain(" ".join(texts[:50]), label).terms
        assert {term.term for term in terms} == {f"t{number}w1", f"t{number}w2"}


def test_the_wrapper_keeps_the_set_that_validates_best():
    tried = []

    def attempt(kept):
        tried.append(np.flatnonzero(kept).tolist())
        return -abs(kept.sum() - 3), np.array([5, 1, 4, 2, 3])[kept]

    assert np.flatnonzero(wrapper_selection(5, 1, attempt)).tolist() == [0, 2, 4]
    assert tried == [[0, 1, 2, 3, 4], [0, 2, 3, 4], [0, 2, 4], [0, 2], [0]]
    with pytest.raises(OptionError, match="larger steps"):
        wrapper_selection(5000, 1, attempt)


def test_latent_dimensions_are_the_singular_vectors(topics):
    matrix = Vectorizer().fit_rows(topics(300, 4, signal=0.6)[0])
    expected = TruncatedSVD(4, algorithm="arpack").fit(matrix.to_scipy()).components_
    assert abs(expected @ latent_dimensions(matrix, 4, 0)) == pytest.approx(np.eye(4), abs=0.01)


def test_clusters_join_terms_of_the_same_label(topics):
    texts, labels = topics(600, 3, signal=0.5)
    vectorizer = Vectorizer()
    found = term_clusters(vectorizer.fit_rows(texts), as_labels(labels).matrix, 9)
    cluster = dict(zip(vectorizer.get_feature_names_out(), found, strict=True))
    assert all(cluster[f"t{topic}w1"] == cluster[f"t{topic}w2"] for topic in range(3))
    assert len({cluster[term] for term in ("t0w1", "t1w1", "t2w1", "n1")}) == 4


@pytest.mark.parametrize("tune", [False, True])
def test_collocations(topics, tune):
    texts, labels = topics(300, 2, signal=0)
    texts = [f"{text} new york" if row % 7 else text for row, text in enumerate(texts)]
    kept = vocabulary(
        Classifier("svm", tune=tune, collocations=True, char_ngrams=0).fit(texts, labels)
    )
    assert {"new york", "new", "n1"} <= kept
    assert "n1 n1" not in kept


REDUCTIONS = {
    "global": {"select": "information-gain", "scope": "sum"},
    "local": {"select": "chi-square", "scope": "local", "features_kept": 20},
    "wrapper": {"select": "wrapper"},
    "lsi": {"lsi": 12},
    "clusters": {"clusters": 12},
}


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("reduction", REDUCTIONS)
@pytest.mark.parametrize("method", ["auto", *METHODS])
def test_any_method_takes_any_reduction_or_says_why_not(
    topics, tmp_path, method, reduction, multilabel
):
    classifier = Classifier(method, **REDUCTIONS[reduction], char_ngrams=0, ngrams=1)
    kind = learner_class("svm" if method == "auto" else method)
    if {
        "local": not (kind.linear and kind.takes_own_terms),
        "lsi": kind.needs_counts or kind.indexing_is_fixed,
        "clusters": kind.indexing_is_fixed,
    }.get(reduction):
        with pytest.raises(OptionError, match=method):
            classifier.fit(None, None)
        return
    train, test = (topics(240, 3, multilabel, signal=0.6, seed=seed) for seed in (0, 1))
    classifier.fit(*train).save(tmp_path / "m")
    loaded, text = sortal.load(tmp_path / "m"), test[0][0]
    assert loaded.score(*test) > 0.85
    assert np.array_equal(loaded.predict_proba(test[0]), classifier.predict_proba(test[0]))
    why = loaded.explain(text, "label000")
    total = why.bias + sum(term.contribution for term in why.terms)
    assert total == pytest.approx(loaded.decision_function([text])[0, 0], abs=1e-3)
    assert (
        any(term.startswith("t0w") for term in loaded.strongest_terms(5)["label000"])
        or kind.gives_rules
    )


@pytest.mark.parametrize(
    "options",
    [{"select": "chi-square", "features_kept": 30}, {"select": "wrapper"}, {"clusters": 4}],
)
def test_reduction_never_sees_the_test_fold(topics, options):
    samples = (topics(200, 2, signal=0, seed=seed) for seed in range(5))
    estimates = [
        Classifier("svm", char_ngrams=0, **options).fit(*s).estimate_.accuracy for s in samples
    ]
    assert np.mean(estimates) < 0.55


@pytest.mark.parametrize(
    "options",
    [
        {"select": "gss", "scope": "sum"},
        {"scope": "local"},
        {"select": "wrapper", "features_kept": 0.5},
        {"wrapper_step": 1},
        {"lsi": 10, "clusters": 10},
        {"lsi": 1},
        {"collocations": True, "ngrams": 1},
        {"features_kept": -1},
    ],
)
def test_impossible_combinations_are_refused_before_any_work(options):
    with pytest.raises(OptionError):
        Classifier(**options).fit(None, None)
