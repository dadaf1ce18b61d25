import numpy as np
import pytest

import sortal
from sortal import Classifier, OptionError, Vectorizer

DOCUMENTS = [{"Title": "red sky", "body": "sky at night"}, {"Title": "sea", "body": "red red sea"}]


@pytest.mark.parametrize("tf", ["count", "log", "max", "bm25"])
def test_a_weight_of_three_is_the_field_three_times(tf):
    repeated = [each | {"Title": f"{each['Title']} " * 3} for each in DOCUMENTS]
    weighted = Vectorizer(tf=tf, field_weight={"title": 3}).fit(DOCUMENTS).transform(DOCUMENTS)
    assert np.allclose(weighted.toarray(), Vectorizer(tf=tf).fit_transform(repeated).toarray())


def test_counts_that_are_not_whole():
    vectorizer = Vectorizer(idf="none", normalize=False, field_weight={"body": 0.25})
    row = vectorizer.fit_transform(DOCUMENTS[:1]).toarray()[0]
    assert row == pytest.approx([1, 1 + np.log(1.25), 0.25, 0.25])


def test_weights_are_stored_and_explained(tmp_path):
    titles = [{"title": word, "body": word} for word in ("red", "blue")]
    Classifier(tune=False, field_weight={"title": 3}).fit(titles, ["r", "b"]).save(tmp_path / "m")
    loaded = sortal.load(tmp_path / "m")
    assert loaded.field_weight == {"title": 3}
    assert loaded.categorize({"title": "red", "body": "blue blue"}).labels == ["r"]
    why = loaded.explain({"title": "red", "body": "blue"}, "r")
    assert why.bias + sum(term.contribution for term in why.terms) == pytest.approx(why.margin)
    assert loaded.explain("red").terms[0].spans[0].field == "body"


def test_tuning_weighs_titles_unless_they_mislead(topics):
    def chosen(title_confusion, body_confusion):
        titles, labels = topics(1500, 4, words=6, signal=0.5, confusion=title_confusion)
        bodies, _ = topics(1500, 4, confusion=body_confusion, seed=1)
        classifier = Classifier().fit({"subject": titles, "body": bodies}, labels)
        return classifier.model.summary.settings["field_weight"]

    assert (chosen(0.2, 0.8), chosen(0.9, 0.2)) == ({"subject": 4}, {"subject": 1})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"field_weight": {"subject": 2}}, "the fields are 'Title', 'body'"),
        ({"field_weight": {"title": 0}}, "from 0.01 to 100"),
        ({"field_weight": 3}, "must be such as"),
        ({"field_weight": {"title": 2}, "method": "tree"}, "only presence counts"),
    ],
)
def test_impossible_weights(options, message):
    with pytest.raises(OptionError, match=message):
        Classifier(**options).fit(DOCUMENTS, ["a", "b"])


def test_on_the_command_line(run, write):
    data = write("a.csv", "subject,body,label\nred,red,r\nblue,blue,b\n")
    assert "--field-weight subject=2.5" in run("train", data, "--field-weight", "subject=2.5").out
    assert "--field-weight must be such as" in run("train", data, "--field-weight", "2").err
    both = run("train", data, "--field-weight", "subject=2", "--field-weight", "body=3", "--json")
    assert both.json["settings"]["field_weight"] == [["subject", 2], ["body", 3]]
