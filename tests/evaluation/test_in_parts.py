"""Files that are too large to read whole are evaluated to the same effect."""

from importlib import import_module

import pytest

import sortal


@pytest.fixture(params=["whole", "in parts"])
def evaluate_files(request, monkeypatch, small_batches):
    if request.param == "in parts":
        monkeypatch.setattr(import_module("sortal.evaluation.evaluate"), "_MOST_READ_WHOLE", 0)
    classifier = sortal.Classifier(tune=False, label_map={"test": None})
    classifier.fit(["red", "blue", "any"], ["warm", "cold", "test"])
    return lambda data: sortal.evaluate_files(classifier, data)


def test_nothing_but_ignored_labels_is_refused(evaluate_files, write):
    with pytest.raises(sortal.InputError, match="ignores the labels of all"):
        evaluate_files(write("t.csv", "text,label\nred,test\nblue,test\n"))
