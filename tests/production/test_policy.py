import pickle
from pathlib import Path

import numpy as np
import pytest

import sortal
from sortal import Classifier, InputError, OptionError
from sortal.corpus.label_map import checked_label_map, followed_by
from sortal.corpus.label_map_file import read_label_map

A, B, C, D = (f"label00{n}" for n in range(4))
MAP = {A: "first", B: C, D: None}


@pytest.fixture(scope="module")
def data(topics):
    return [topics(size, 4, words=10, confusion=0.4, seed=size) for size in (2000, 3000)]


@pytest.fixture(scope="module")
def _trained(data):
    return pickle.dumps(Classifier().fit(*data[0]))


@pytest.fixture
def classifier(_trained):
    return pickle.loads(_trained)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.csv", "old,new\na b,x\nc,\n"),
        ("m.csv", "\ufeffRenamed queues\r\n\r\nTo;From;Note\r\nx;a b;why\r\n;c;gone\r\n"),
        ("m.csv", "a b,x\nc,\n"),
        ("m.tsv", "Old label\tNew label\na b\tx\nc\tIGNORE\n"),
        ("m.txt", "# why\na b -> x\n\nc ->\n"),
        ("m.json", '{"a b": "x", "c": null}'),
    ],
)
def test_a_map_as_people_write_it(write, name, content):
    assert read_label_map(write(name, content)) == {"a b": "x", "c": None}


@pytest.mark.parametrize(
    "expected",
    [
        {"bug": "defect"},
        {"billing": "billing", "refund": "returns"},
        {"bug": "defect", "comment": "feedback", "x": "y"},
        {"spam": None, "bug": "defect", "refund": "returns", "x": "y"},
    ],
)
def test_a_map_without_a_header_keeps_every_row(write, expected):
    rows = "".join(f"{old},{new or ''}\n" for old, new in expected.items())
    assert read_label_map(write("m.csv", rows)) == expected
    with pytest.raises(InputError, match="empty"):
        read_label_map(write("m.csv", "old,new\n"))


def test_chains_circles_and_contradictions(write):
    assert checked_label_map({"a": "c", "b": "c", "c": "c"}) == {"a": "c", "b": "c"}
    assert followed_by({"a": "b"}, {"b": "a"}) == {"b": "a"}
    with pytest.raises(OptionError, match="give both the last name"):
        checked_label_map({"a": "b", "b": "c"})
    with pytest.raises(OptionError, match="'a' now means 'b'"):
        followed_by({"a": "b"}, {"c": "a"})
    with pytest.raises(InputError, match="two new names"):
        read_label_map(write("m.txt", "a -> b\na -> c"))


def test_a_map_holds_for_training_evaluating_and_learning(data, tmp_path):
    Classifier(label_map=MAP).fit(*data[0]).save(tmp_path / "m")
    classifier = sortal.load(tmp_path / "m")
    report = sortal.evaluate(classifier, *data[1])
    assert (report.labels, report.support, report.unseen_labels) == (["first", C], [750, 1500], [])
    classifier.learn(["zebra", "yak"], [A, D])
    assert (classifier.predict(["zebra"]), classifier.model.summary.documents) == (["first"], 1501)


def test_relabelling_adds_probabilities_and_learning_goes_on(classifier, data, tmp_path):
    before = classifier.predict_proba(data[1][0])
    classifier.relabel(MAP).save(tmp_path / "m")
    loaded = sortal.load(tmp_path / "m")
    merged = np.column_stack([before[:, 0], before[:, 1] + before[:, 2]])
    assert loaded.predict_proba(data[1][0]) == pytest.approx(merged / merged.sum(axis=1)[:, None])
    assert loaded.explain("t1w1").terms[0].contribution > 0
    assert {"t1w1", "t2w1"} < set(loaded.strongest_terms()[C])
    loaded.learn(["zebra", "yak", "gnu"], ["first", B, "new"])
    assert loaded.predict(["zebra", "yak", "gnu"]).tolist() == ["first", C, "new"]
    assert loaded.relabel({"FIRST": A}).classes_.tolist() == [A, C, "new"]
    with pytest.raises(InputError, match="none of the labels 'typo'"):
        loaded.relabel({"typo": "x"})
    with pytest.raises(OptionError, match="too few labels"):
        loaded.relabel({A: C, "new": None})


def test_a_threshold_holds_for_its_label_alone(classifier, data):
    before = classifier.categorize_all(data[1][0])
    classifier.set_policy(min_confidence=0.6, label_thresholds={A: 0.9, B: 0}, fallback="triage")
    for old, new, given in zip(
        before, classifier.categorize_all(data[1][0]), classifier.predict(data[1][0]), strict=True
    ):
        label, chance = next(iter(old.scores.items()))
        passes = chance >= {A: 0.9, B: 0}.get(label, 0.6) and not old.unsure
        assert (new.labels, given) == (([label], label) if passes else ([], "triage"))
        assert (new.fallback, new.strength[label] > 1) == (None if passes else "triage", passes)
    assert classifier.estimate_ is None


@pytest.mark.parametrize("recent", [False, True])
def test_a_precision_floor_is_delivered(classifier, data, topics, recent):
    def precision():
        given = classifier.predict(data[1][0]) == A
        return (np.array(data[1][1])[given] == A).mean(), given.sum()

    assert precision()[0] < 0.88
    validation = topics(2000, 4, words=10, confusion=0.4, seed=5) if recent else None
    classifier.set_policy(validation, label_precision={A: 0.93})
    assert precision() >= (0.92, 0)
    assert precision()[1] > 300
    with pytest.raises(InputError, match="cannot vouch"):
        classifier.set_policy(label_precision={B: 1})


def test_a_merge_does_not_spread_a_policy(classifier):
    classifier.set_policy(never=[A, C], label_thresholds={A: 1}).relabel({A: B, C: "renamed"})
    assert (classifier.predict(["t1w1"]), classifier.never) == ([B], [C])
    assert classifier.predict(["t2w1"]) != ["renamed"]


def test_merged_documents_can_be_forgotten(data):
    classifier = Classifier("multinomial-nb", tune=False).fit(*data[0]).relabel({A: B})
    assert classifier.forget(data[0][0][:-4], data[0][1][:-4]).model.summary.documents == 4


def test_a_barred_label_gives_way_to_the_next(classifier):
    result = classifier.set_policy(never=A, rules=f"{A}: t0w1\n").categorize("t0w1 t0w1 t0w2 t1w1")
    assert (result.labels, next(iter(result.scores))) == ([B], A)
    assert classifier.set_policy(never=None).predict(["t0w1"]) == [A]


def test_several_labels(topics):
    classifier = Classifier(implies={A: ["grain"], "grain": "crop"}).fit(
        *topics(300, 3, multilabel=True)
    )
    assert classifier.predict(["t0w1 t0w1 t0w2"]) == [["crop", "grain", A]]
    classifier.set_policy(never="grain", label_thresholds={B: 1}, fallback="other").relabel({C: A})
    texts = ["t2w1 t2w1 t2w2", "t1w1 t1w1 t1w2"]
    assert classifier.predict(texts) == [["crop", A], ["other"]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"never": "typo"}, "no label 'typo'"),
        ({"label_thresholds": {A: 2}}, "from 0 to 1"),
        ({"implies": {A: B}}, "multi-label"),
        ({"c": 1}, "cannot be changed without training"),
    ],
)
def test_a_refused_change_changes_nothing(classifier, changes, message):
    before = classifier.model_id
    with pytest.raises(sortal.SortalError, match=message):
        classifier.set_policy(**changes)
    assert classifier.model_id == before


def test_the_commands_add_to_a_policy_and_clear_it(run, classifier, write):
    classifier.save("m")
    before = Path("m").read_bytes()
    assert (run("policy", "m").out, Path("m").read_bytes()) == (
        "The model has no policy.\n",
        before,
    )
    run("policy", "m", "--label-thresholds", f"{A}=1", "--never", B, "--fallback", "=triage")
    run("relabel", "m", "--rename", f"{A}=first")
    shown = run("policy", "m", "--label-thresholds", f"{C}=0.5", "--never", D).out
    assert f"Thresholds: first 1, {C} 0.5.\nNever assigned: {B}, {D}." in shown
    model_id = sortal.load("m").model_id
    (line,) = run("predict", "m", stdin=b"t0w1").lines
    assert (line["labels"], line["fallback"], line["model_id"]) == ([], "=triage", model_id)
    row = run("predict", "m", "--format", "csv", stdin=b"t0w1").out.splitlines()[1].split(",")
    assert (row[1], row[3:]) == ("'=triage", ["low confidence", model_id])
    assert run("policy", "m", "--clear", "all", "--json").json["never"] is None


def test_the_id_follows_the_model(classifier, tmp_path):
    unsaved = classifier.categorize("t0w1").model_id
    classifier.save(tmp_path / "m")
    assert sortal.load(tmp_path / "m").model_id == unsaved != classifier.learn(["x"], [A]).model_id


def test_like_keeps_the_recipe_unless_it_is_changed(classifier, data):
    classifier.relabel(MAP).set_policy(fallback="triage")
    again = classifier.like().fit(data[1][0][:60], data[1][1][:60])
    assert again.model.summary.settings == classifier.model.summary.settings
    assert again.predict(["", "t0w1"]).tolist() == ["triage", "first"]
    more = classifier.like(label_map={C: "third"}).fit(*data[0])
    assert more.classes_.tolist() == ["first", "third"]
    other = Classifier("svm", c=2).fit(*data[0]).like(method="knn").fit(*data[0])
    assert "c" not in other.model.summary.settings
