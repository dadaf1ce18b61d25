import copy
import json
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sortal import Classifier, InputError

TEXT = "  Straße: my PARCEL is late, the cafe\u0301 parcel 😡\n"


@pytest.fixture(
    scope="module",
    params=[
        {},
        {"stem": "english"},
        {"ngrams": 0},
        {"tokenizer": str.split},
        {"stop_words": ["is"]},
    ],
    ids=["default", "stem", "characters", "tokenizer", "stop words"],
)
def classifier(request, tickets):
    return Classifier(**request.param).fit(tickets.texts, tickets.labels)


def test_spans_point_at_the_original_words(classifier):
    explanation = classifier.explain(TEXT, "delivery")
    assert explanation.probability == classifier.categorize(TEXT).scores["delivery"]
    parcel = next(term for term in explanation.terms if term.term == "parcel")
    assert [TEXT[start:end] for start, end, _ in parcel.spans] == ["PARCEL", "parcel"]
    assert parcel.contribution > 0
    assert classifier.explain(TEXT).label == classifier.predict([TEXT])[0]


@given(
    st.lists(
        st.sampled_from(["parcel", "late", " ", "\n", "!", "é", "\u0301", "ﬁ", "½", "天", "\0"])
    )
)
def test_any_text_adds_up_and_is_shown_whole(classifier, pieces):
    text = "".join(pieces)
    explanation = classifier.explain(text, "billing")
    total = explanation.bias + sum(term.contribution for term in explanation.terms)
    assert total == pytest.approx(classifier.decision_function([text])[0, 1], abs=1e-4)
    assert "".join(piece for piece, _ in explanation.highlights("text")) == text


def test_characters_are_folded_into_their_word(tickets):
    explanation = Classifier().fit(tickets.texts, tickets.labels).explain("cancellings")
    assert [(term.term, term.spans) for term in explanation.terms] == [
        ("cancellings", [(0, 11, "text")])
    ]


def test_spans_name_their_field():
    documents = [{"title": "red", "body": "an apple"}, {"title": "blue", "body": "the sky"}]
    classifier = Classifier(tune=False, char_ngrams=3).fit(documents, ["fruit", "weather"])
    explanation = classifier.explain({"title": "sky", "body": "so blue"})
    spans = {term.term: term.spans for term in explanation.terms}
    assert (spans["sky"], spans["blue"]) == ([(0, 3, "title")], [(3, 7, "body")])
    assert json.loads(json.dumps(explanation.to_dict()))["terms"][0]["spans"][0].keys() == {
        "start",
        "end",
        "field",
    }
    with pytest.raises(InputError, match="no label 'rock'"):
        classifier.explain("sky", "rock")


def test_users_text_stays_text_in_a_notebook():
    classifier = Classifier(tune=False, punctuation=True).fit(["<script> a", "b"], ["<img>", "x"])
    page = classifier.explain("<script>alert(1)</script>")._repr_html_()
    assert "<script" not in page
    assert "<img" not in page
    assert "&lt;img&gt;" in page


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda own: pickle.loads(pickle.dumps(own))])
def test_a_copy_has_the_spans_that_nobody_had_asked_for(classifier, copied):
    whole, term = copied(classifier.explain(TEXT)), copied(classifier.explain(TEXT).terms[0])
    assert whole.to_dict() == classifier.explain(TEXT).to_dict()
    assert term.spans == whole.terms[0].spans != []
