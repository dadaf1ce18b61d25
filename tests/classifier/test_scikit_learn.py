import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MultiLabelBinarizer

from sortal import Classifier, OptionError, Vectorizer


@pytest.fixture(scope="module")
def data(topics):
    return topics(300, 3, signal=0.5)


@pytest.mark.parametrize("estimator", [Classifier("svm", c=2.0), Vectorizer(stop_words=["a"])])
def test_clone(estimator, data):
    copy = clone(estimator.fit(*data))
    assert repr(copy) == repr(estimator)
    assert not [name for name in vars(copy) if name.endswith("_")]
    with pytest.raises(OptionError, match="No option is called cost"):
        copy.set_params(cost=1)


def test_pipelines(data):
    texts, labels = data
    for pipeline in (
        make_pipeline(Vectorizer(ngrams=2), LogisticRegression(C=10)),
        make_pipeline(FunctionTransformer(np.char.lower), Classifier(tune=False)),
    ):
        assert is_classifier(pipeline)
        assert pipeline.fit(texts[:200], labels[:200]).score(texts[200:], labels[200:]) > 0.9


@pytest.mark.parametrize("scoring", [None, "f1_macro", "roc_auc_ovr"])
def test_cross_val_score(data, scoring):
    assert cross_val_score(Classifier(tune=False), *data, scoring=scoring, cv=3).min() > 0.9


def test_binary_margins_and_probabilities(topics):
    texts, labels = topics(200, 2, signal=0.5)
    assert cross_val_score(Classifier(tune=False), texts, labels, scoring="roc_auc").min() > 0.9
    chances = cross_val_predict(Classifier(tune=False), texts, labels, method="predict_proba")
    assert chances.shape == (200, 2)


def test_multilabel_scoring(topics):
    texts, labels = topics(300, 4, multilabel=True, signal=0.7)
    matrix = MultiLabelBinarizer().fit_transform(labels)
    assert cross_val_score(Classifier(tune=False), texts, matrix, scoring="f1_micro").min() > 0.9


def test_grid_search_in_worker_processes(data):
    grid = {"c": [1e-6, 1], "ngrams": [1, 2]}
    texts, labels = data[0][1:], data[1][1:]
    search = GridSearchCV(
        Classifier("svm", tune=False), grid, cv=3, n_jobs=2, scoring="neg_log_loss"
    )
    assert search.fit(texts, labels).best_params_["c"] == 1
