import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import expit, softmax

from sortal.decide.exclusive import ExclusiveCalibration
from sortal.decide.independent import IndependentCalibration
from sortal.decide.thresholds import cut_for_precision, pcut, rcut, scut


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize("labels", [2, 10])
@pytest.mark.parametrize("scale", [0.01, 100])
def test_exclusive_calibration_recovers_the_true_probabilities(random, labels, scale):
    logits = 2 * random.normal(size=(20_000, labels))
    truth = np.eye(labels, dtype=bool)[(logits + random.gumbel(size=logits.shape)).argmax(axis=1)]
    calibration = ExclusiveCalibration.fit(scale * logits, truth, np.ones(len(truth)))
    assert abs(calibration.probabilities(scale * logits) - softmax(logits, axis=1)).max() < 0.04


@given(arrays(float, (3, 4), elements=st.integers(-500, 500)), st.floats(-9, 9))
def test_no_correction_changes_the_best_label(margins, offset):
    chances = ExclusiveCalibration(0.7, np.array([0.2, 0.1, 0, 0.3, offset])).probabilities(margins)
    assert chances.sum(axis=1) == pytest.approx(1)
    assert (chances.argmax(axis=1) == margins.argmax(axis=1)).all()


def test_a_few_right_answers_prove_no_certainty():
    margins, truth = np.array([[1.0, -1], [-1, 1]] * 4), np.eye(2, dtype=bool)[[0, 1] * 4]
    assert (
        0.8
        < ExclusiveCalibration.fit(margins, truth, np.ones(8)).probabilities(margins).max()
        < 0.95
    )


def test_independent_calibration_recovers_the_true_probabilities(random):
    logits = 2 * random.normal(size=(20_000, 12)) - np.linspace(1, 6, 12)
    truth = random.random(logits.shape) < expit(logits)
    margins = logits / 5 + 3
    calibration = IndependentCalibration.fit(margins, truth, np.ones(20_000), truth.mean(axis=0))
    assert abs(calibration.probabilities(margins) - expit(logits)).mean() < 0.005


def test_scut_cuts_at_true_prevalence_and_shrinks_rare_labels(random):
    chances = expit(2 * random.normal(size=(20_000, 3)) - [2, 5, 14])
    truth = random.random(chances.shape) < chances
    truth[:, 2] = False
    truth[np.argsort(chances[:, 2])[-3], 2] = True
    thresholds = scut(chances, truth, "macro-f1")
    for label in (0, 1):
        given = chances[:, label] > thresholds[label]
        f1 = 2 * (given & truth[:, label]).sum() / (given.sum() + truth[:, label].sum())
        assert thresholds[label] == pytest.approx(f1 / 2, abs=0.06)
    assert thresholds[2] > 10 * chances[:, 2].max()


def test_rcut_and_pcut():
    chances = np.array([[0.9, 0.6, 0.1], [0.2, 0.7, 0.8], [0.5, 0.3, 0.4], [0.6, 0.1, 0.3]])
    truth = np.array([[1, 1, 0], [0, 1, 1], [1, 0, 1], [1, 0, 0]], bool)
    assert rcut(chances, truth, "micro-f1") == 2
    assert (chances > pcut(chances, np.array([1, 0.5, 0]))).sum(axis=0).tolist() == [4, 2, 0]


def test_the_cut_is_the_lowest_that_gives_the_precision():
    confidence, right = np.linspace(1, 0.01, 100), np.arange(100) < 50
    weights = np.ones(100)
    cut, most = cut_for_precision(confidence, right, weights, 0.9)
    assert (cut, most) == (confidence[51], pytest.approx(50 / (50 + 1.28**2)))
    assert cut_for_precision(confidence, right, weights, 0.4)[0] == 0
    assert cut_for_precision(confidence, right, weights, 0.99)[0] == 1
    assert cut_for_precision(confidence, right, np.where(right, 1, 1e-6), 0.9)[0] == 0
