"""Files that are too large to read whole are evaluated to the same effect."""

from importlib import import_module

import polars as pl
import pytest

import sortal


@pytest.fixture(params=["whole", "in parts"])
def evaluate_files(request, monkeypatch, small_batches):
    if request.param == "in parts":
        monkeypatch.setattr(import_module("sortal.evaluation.evaluate"), "_MOST_READ_WHOLE", 0)
    classifier = sortal.Classifier(tune=False, label_map={"test": None})
    classifier.fit(["red", "blue", "any"], ["warm", "cold", "test"])
    return lambda data, **reading: sortal.evaluate_files(classifier, data, **reading)


def test_nothing_but_ignored_labels_is_refused(evaluate_files, write):
    with pytest.raises(sortal.InputError, match="ignores the labels of all"):
        evaluate_files(write("t.csv", "text,label\nred,test\nblue,test\n"))


@pytest.mark.parametrize("ids", [None, range(100, 180), [f"t{n}" for n in range(80)]])
def test_mistakes_keep_their_ids(evaluate_files, tmp_path, ids):
    texts, labels = (
        ["red", "red", "blue", "red", ""] * 16,
        ["warm", "test", "warm", None, "cold"] * 16,
    )
    frame = pl.DataFrame({"text": texts, "label": labels} | ({"id": ids} if ids else {}))
    for number, own in enumerate(frame.iter_slices(40)):
        own.write_parquet(tmp_path / f"part-{number}.parquet")
    found = [each.id for each in evaluate_files(tmp_path).mistakes(80)]
    assert found == list(ids or range(80))[2::5]


def test_a_spreadsheets_empty_rows_are_not_counted(evaluate_files, write):
    data = write("t.csv", "text,label\n" + "red,warm\n,\nblue,warm\n" * 60)
    assert [each.id for each in evaluate_files(data).mistakes(60)] == list(range(1, 120, 2))


def test_rows_without_weight_are_left_out(evaluate_files, write):
    data = write("t.csv", "text,label,w\nred,cold,0\nred,warm,3\nblue,warm,1\n")
    found = evaluate_files(data, row_weight="w")
    assert (found.documents, found.accuracy) == (2, 0.5)
    assert [each.id for each in found.mistakes(5)] == [2]


def test_training_on_rows_without_weight_says_so():
    with pytest.raises(sortal.InputError, match="row weight of 0"):
        sortal.Classifier().fit(["red", "blue"], ["warm", "cold"], sample_weight=[0, 0])
