"""Labels as people type them, and as unevenly as they fall."""

import random

import polars as pl
import pytest

import sortal
from sortal import SortalError


def test_labels_are_opaque(user):
    names = ["New York", "a,b", "01", "1", "1.0", "NA", "None", "true"]
    rows = [(f"word{place} {n}", name) for place, name in enumerate(names) for n in "xyz"]
    texts = [f"word{place}" for place in range(len(names))]
    assert user.labels(user.train(rows), texts) == [[name] for name in names]


def test_spellings_are_one_label_and_the_models_holds(user):
    spellings = ["Spam", "Spam", "spam", " spam "]
    trained = user.train([("buy pills", s) for s in spellings] + [("see you", "ham")] * 4)
    assert trained.labels == ["Spam", "ham"]
    assert "'spam' as 'Spam'" in trained.said
    report = user.evaluate(trained, [("pills", "SPAM"), ("see you", "Ham")])
    assert (report["accuracy"], report["labels"]) == (1, ["Spam", "ham"])
    user.learn(trained, [("cheap watches", "SPAM")])
    assert (trained.labels, user.labels(trained, ["watches"])) == (["Spam", "ham"], [["Spam"]])


@pytest.mark.parametrize("labels", [["Spam", "spam", " spam "], [7, 1, 10]])
def test_labels_passed_in_python_are_never_altered(labels):
    texts = ["one", "two", "three"]
    given = sortal.Classifier().fit(texts, labels).predict(texts).tolist()
    assert [(label, type(label)) for label in given] == [(label, type(label)) for label in labels]


SETS = [["aa", "bb"], ["bb", "cc"], ["aa", "cc"], ["aa"], ["bb"], ["cc"], []] * 4
TEXTS = [f"{' '.join(labels)} filler{n}" for n, labels in enumerate(SETS)]


@pytest.mark.parametrize(
    "cell", [str, lambda labels: str(labels).replace("'", '"'), "|".join, ";".join, ", ".join]
)
def test_several_labels_in_a_cell(user, cell):
    trained = user.train(list(zip(TEXTS, map(cell, SETS), strict=True)))
    assert ("Split label cells" in trained.said) == ("[" not in cell(["a"]))
    assert trained.classifier.model.summary.documents == len(SETS)  # a blank cell is no label
    assert sorted(user.labels(trained, ["aa cc"])[0]) == ["aa", "cc"]


def test_list_columns_and_a_column_for_each_label(user, tmp_path):
    pl.DataFrame({"text": TEXTS, "labels": SETS}).write_parquet(path := tmp_path / "a.parquet")
    names = ["aa", "bb", "cc"]
    marks = [(t, *(int(n in own) for n in names)) for t, own in zip(TEXTS, SETS, strict=True)]
    lists, columns = user.train(path), user.train(user.table(marks, ("text", *names)))
    assert lists.labels == columns.labels == names
    assert user.labels(lists, TEXTS) == user.labels(columns, TEXTS)


def test_a_name_with_a_comma_and_doubt(user):
    def rows(*cells):
        return [(f"text {cell}", cell) for cell in cells * 3]

    assert user.train(rows("Cards, Delivery", "Fees")).labels == ["Cards, Delivery", "Fees"]
    doubtful = rows("Cards, Delivery", "Cards", "Delivery", "Fees")
    with pytest.raises(SortalError, match=r"--label-separator.*--single-label"):
        user.train(doubtful)
    assert user.train(doubtful, label_separator=",").labels == ["Cards", "Delivery", "Fees"]
    assert len(user.train(doubtful, single_label=True).labels) == 4


def test_an_empty_label_is_skipped_and_named(user, rows):
    trained = user.train([rows[0], ("unlabelled", ""), *rows[1:]])
    assert "Skipped row 3: no label" in trained.said
    assert "unlabelled" not in trained.terms


def test_one_example_of_a_label_and_fewer_documents_than_folds(user, rows):
    trained = user.train([*rows, ("forgot password", "login")])
    assert user.labels(trained, ["forgot password"]) == [["login"]]
    assert "quality cannot be estimated" in user.train(rows[:3]).said


def test_order_and_threads_do_not_matter(user, topics):
    rows = sorted(zip(*topics(1200, 6, confusion=0.5), strict=True), key=lambda row: row[1])
    test = list(zip(*topics(1500, 6, confusion=0.5, seed=1), strict=True))
    one, three = (user.train(rows, threads=threads) for threads in (1, 3))
    assert one.path.read_bytes() == three.path.read_bytes()
    shuffled = user.train(random.Random(0).sample(rows, len(rows)))
    accuracies = [user.evaluate(trained, test)["accuracy"] for trained in (one, shuffled)]
    assert 0.7 < accuracies[0] == pytest.approx(accuracies[1], abs=0.015)


def test_a_rare_label_is_found_and_reported(user, topics):
    def sample(seed):
        pairs = enumerate(zip(*topics(4000, 2, seed=seed), strict=True))
        return [row for number, row in pairs if number % 2 == 0 or number % 200 == 1]

    report = user.evaluate(user.train(sample(0)), sample(1))
    assert report["baseline"] == pytest.approx(0.99, abs=0.001)
    assert report["per_label"]["label001"]["recall"] >= 0.8


def test_unseen_and_absent_labels(user, rows):
    report = user.evaluate(user.train(rows), [rows[0], ("parcel", "login")])
    assert (report["accuracy"], report["unseen_labels"]) == (0.5, ["login"])
    assert report["per_label"]["bank"]["f1"] is None


@pytest.mark.parametrize("method", ["auto", "knn"])
def test_copies_do_not_flatter_the_estimate(user, topics, method):
    rows = list(zip(*topics(200, 2, signal=0), strict=True)) * 3
    assert user.train(rows, method=method).classifier.estimate_.accuracy < 0.62
