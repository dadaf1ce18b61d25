import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import expit
from sklearn.neighbors import KNeighborsClassifier

import sortal
from sortal import Classifier, OptionError, Vectorizer


@pytest.mark.parametrize("vote", ["similarity", "majority"])
@pytest.mark.parametrize("metric", ["cosine", "euclidean", "hamming"])
def test_votes_by_their_formula(topics, metric, vote):
    (texts, labels), (unseen, _) = topics(200, 5, True), topics(37, 5, seed=1)
    options = {} if metric == "cosine" else {"tf": "count", "idf": "none", "normalize": False}
    vectorizer = Vectorizer(**options)
    known, asked = vectorizer.fit_transform(texts).toarray(), vectorizer.transform(unseen).toarray()
    similarity = {
        "cosine": 1 - cdist(asked, known, "cosine"),
        "euclidean": 1 / (1 + cdist(asked, known)),
        "hamming": 1 / (1 + cdist(asked > 0, known > 0, "cityblock")),
    }[metric]
    ours = Classifier("knn", tune=False, k=7, metric=metric, vote=vote, **options).fit(
        texts, labels
    )

    nearest = np.argsort(-similarity, axis=1, kind="stable")[:, :7]
    votes = np.take_along_axis(similarity, nearest, 1) ** (vote == "similarity")
    truth = np.array([[name in own for name in ours.classes_] for own in labels])
    shares = (votes[:, :, None] * truth[nearest]).sum(axis=1) / votes.sum(axis=1, keepdims=True)
    assert expit(ours.decision_function(unseen)) == pytest.approx(
        (shares + 0.003) / 1.006, abs=1e-5
    )


def test_agrees_with_scikit_learn(topics):
    (texts, labels), (unseen, _) = topics(500, 6, confusion=0.5), topics(300, 6, seed=1)
    vectorizer = Vectorizer()
    oracle = KNeighborsClassifier(15, metric="cosine").fit(vectorizer.fit_transform(texts), labels)
    ours = Classifier("knn", tune=False, k=15, vote="majority").fit(texts, labels)
    assert ours.predict(unseen).tolist() == oracle.predict(vectorizer.transform(unseen)).tolist()


def test_the_explanation_names_neighbours_and_shared_terms(tmp_path):
    texts = ["", "red apple pie", "green apple", "blue sky"]
    classifier = Classifier("knn", tune=False).fit(texts, list("aabc"), ids=["-", "007", "b", "c"])
    classifier.save(tmp_path / "m")
    neighbours = sortal.load(tmp_path / "m").explain("a red apple").neighbours
    assert [(n.id, n.labels, n.terms) for n in neighbours] == [
        ("007", ["a"], ["red", "apple"]),
        ("b", ["b"], ["apple"]),
    ]
    assert (
        Classifier("knn", tune=False).fit(texts, list("aabc")).explain("sky").neighbours[0].id == 3
    )


@pytest.mark.parametrize("options", [{}, {"select": "chi-square"}])
def test_leaving_one_out_leaves_its_copies_and_its_label_out_too(topics, options):
    texts, labels = topics(500, 2, signal=0)
    classifier = Classifier("knn", **options).fit(texts * 2, labels * 2)
    assert classifier.estimate_.accuracy == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {
            "tune": False,
            "tf": "count",
            "idf": "none",
            "k": 20,
            "features_kept": 0.2,
            "ratio_held_out": 0.2,
        },
    ],
    ids=["default", "AI::Categorize"],
)
def test_labels_are_assigned_about_as_often_as_they_are_true(topics, options):
    train, test = (topics(2500, 30, True, signal=0.5, seed=seed) for seed in (0, 1))
    classifier = Classifier("knn", **options).fit(*train)
    report = sortal.evaluate(classifier, *test)
    assert (0.75 if options else 0.9) < sum(report.predicted) / sum(report.support) < 1.1
    assert classifier.estimate_.documents == (500 if options else 2500)


def test_a_majority_has_no_power():
    with pytest.raises(OptionError, match="no use for power"):
        Classifier("knn", vote="majority", power=2).fit(None, None)
