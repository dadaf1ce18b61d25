import math
from collections import Counter

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

import sortal
from sortal import InputError, OptionError, SearchIndex

PETS = {
    "a": "The cat sat on the mat",
    "b": "A dog chased the cat up a tree",
    "c": "Dogs and cats, running",
    "d": "The mat was red",
    "e": "",
}


@pytest.fixture(scope="module")
def pets():
    return SearchIndex(PETS.values(), PETS)


def bm25(texts, query):
    counts = [Counter(text.split()) for text in texts]
    mean, frequency = np.mean([c.total() for c in counts]), Counter(w for c in counts for w in c)
    idf = {w: math.log(1 + (len(texts) - n + 0.5) / (n + 0.5)) for w, n in frequency.items()}
    return np.array(
        [
            sum(
                idf[w] * c[w] * 2.2 / (c[w] + 1.2 * (0.25 + 0.75 * c.total() / mean))
                for w in query.split()
                if w in c
            )
            for c in counts
        ]
    )


def cosines(texts, query):
    vectorizer = TfidfVectorizer(sublinear_tf=True, token_pattern=r"\w+")
    return (vectorizer.fit_transform(texts) @ vectorizer.transform([query]).T).toarray()[:, 0]


@pytest.mark.parametrize(("ranking", "oracle"), [("bm25", bm25), ("tfidf", cosines)])
@pytest.mark.parametrize("size", [1, 16, 333])
def test_scores_follow_the_formula(topics, ranking, oracle, size):
    texts = [text[: 20 + 7 * (n % 20)] for n, text in enumerate(topics(size, 5)[0])]
    queries = [*topics(12, 5, words=6, seed=1)[0], "unknown", ""]
    index = SearchIndex(texts)
    for query, hits in zip(queries, index.query_all(queries, ranking=ranking), strict=True):
        scores = oracle(texts, query)
        assert hits.scores == pytest.approx(np.sort(scores[scores > 0])[::-1][:10], rel=1e-5)
        assert hits.scores == pytest.approx(scores[hits.ids], rel=1e-5)
        assert index.query(query, ranking=ranking).ids == hits.ids


def test_batches_and_threads_change_nothing(topics):
    texts, queries = topics(200, 5)[0], topics(1300, 5, words=5, seed=1)[0]
    many, one = (SearchIndex(texts, threads=n).query_all(queries) for n in (2, 1))
    assert [(h.ids, h.scores) for h in many] == [(h.ids, h.scores) for h in one]
    assert many[-1].ids == SearchIndex(texts).query(queries[-1]).ids
    assert SearchIndex(texts).query_all([]) == []


def test_ties_go_to_the_earlier_document():
    assert SearchIndex(["x y"] * 40 + ["x x"]).query("x", top=3).ids == [40, 0, 1]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("cat AND mat", "a"),
        ("cat AND NOT mat", "b"),
        ("(dog OR red) AND the", "bd"),
        ("NOT cat", "cde"),
        ('"the cat"', "ab"),
        ('"cat the"', ""),
        ('red "the mat"', "ad"),
        ('NOT "the mat" AND the', "b"),
        ("NOT (unknown OR mat)", "bce"),
        ("/^dogs/i OR tree", "bc"),
        ("text:red", "d"),
        ("title:red", ""),
        ("cat NOT mat", "b"),
        ("cat -mat", "b"),
        ('the -"the mat"', "b"),
        ("text:red cat", "d"),
        ("text:cats, AND dogs", "c"),
        ('27" red or 24" tree', "bd"),
    ],
)
def test_boolean_queries(pets, query, found):
    assert "".join(sorted(pets.query(query).ids)) == found
    assert pets.query_all(["dog", query])[1].ids == pets.query(query).ids


@pytest.mark.parametrize("method", ["tree", "ripper"])
@pytest.mark.parametrize("stem", [None, "english"])
def test_a_models_query_finds_what_the_model_labels(tickets, method, stem):
    labels = [[label] for label in tickets.labels]
    model = sortal.Classifier(method=method, stem=stem, tune=False).fit(tickets.texts, labels)
    index, predicted = SearchIndex(tickets.texts, stem=stem), model.predict(tickets.texts)
    assert len(model.queries()) > 3
    for label, query in model.queries().items():
        expected = [row for row, own in enumerate(predicted) if label in own]
        assert sorted(index.query(query, top=len(index)).ids) == expected


def test_a_sentence_with_an_operator_is_searched_as_words(pets, caplog):
    assert pets.query("my dog did NOT run").ids == ["b"]
    assert "not a Boolean query" in caplog.text
    assert set(pets.query("cat AND mat", boolean=False).ids) == set("abcd")
    assert pets.query("cat and mat", boolean=True).ids == ["a"]
    with pytest.raises(InputError, match=r"expected .* but found the end"):
        pets.query("(cat AND", boolean=True)
    with pytest.raises(InputError, match="no field 'colour'"):
        pets.query("colour:red OR cat")


def test_stems_and_stop_words():
    index = SearchIndex(PETS.values(), PETS, stem="english", stop_words=["the", "a"])
    assert set(index.query("dogs").ids) == {"b", "c"}
    assert index.query("dogs AND runs").ids == ["c"]
    assert index.query('"chasing the cats"').ids == ["b"]
    assert index.query("the").ids == []
    with pytest.raises(InputError, match="stop word"):
        index.query("the AND cat")


def test_feedback_raises_precision(topics):
    texts, labels = topics(600, 6, signal=0.2)
    index, labels, precisions = SearchIndex(texts), np.array(labels), []
    for query, label in zip(*topics(30, 6, words=6, signal=0.2, seed=1), strict=True):
        seen = np.array(index.query(query).ids, int)
        judged = {
            "relevant": seen[labels[seen] == label],
            "irrelevant": seen[labels[seen] != label],
        }
        answers = (index.query(query, exclude=seen, **own) for own in ({}, judged))
        precisions.append([np.sum(labels[hits.ids] == label) / 10 for hits in answers])
    before, after = np.mean(precisions, axis=0)
    assert after > before + 0.15


def test_feedback_by_itself(pets):
    assert pets.query(relevant="d").ids[:2] == ["d", "a"]
    assert pets.query("cat", irrelevant=["a"]).ids == ["b"]
    assert pets.query("cat AND the", relevant=["b"]).ids == ["b", "a"]
    assert pets.query(irrelevant=["a"]).ids == []
    with pytest.raises(InputError, match="No document has the id 'z'"):
        pets.query("cat", relevant=["z"])
    with pytest.raises(OptionError, match="both"):
        pets.query("cat", relevant=["a"], irrelevant=["a"])


def test_a_document_is_never_boolean(pets):
    assert pets.query(like={"subject": "NOT", "body": "cat"}).ids == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "query", "marked"),
    [
        (
            "gear " + "x " * 200 + "The  TANDEM's\ngear " + "y " * 200,
            "gear tandem",
            ["TANDEM", "gear"],
        ),
        ("天" * 300 + "今天北京下雨" + "天" * 300, "北京", ["北京"]),
        ("Crème brûlée 🍮 Straße", "strasse crème", ["Crème", "Straße"]),
    ],
)
def test_a_snippet_shows_the_richest_stretch(text, query, marked):
    hit = SearchIndex([text, "other"]).query(query)[0]
    assert [hit.snippet[start:end] for start, end in hit.matches] == marked
    assert len(hit.snippet) <= 162


def test_hits_are_a_table():
    hits = SearchIndex([{"title": "Tandem", "body": "<b>For</b> two"}], ["t"]).query("tandem")
    assert hits.to_frame().row(0)[::2] == ("t", "Tandem", [])
    assert hits[-1].snippet == "<b>For</b> two"
    assert "&lt;b&gt;For" in hits._repr_html_()


def test_mistakes(pets):
    with pytest.raises(InputError, match="2 texts, but 1 ids"):
        SearchIndex(["a", "b"], ["x"])
    with pytest.raises(sortal.NotFittedError):
        SearchIndex([]).query("a")
    with pytest.raises(OptionError, match="bm25, tfidf"):
        pets.query("a", ranking="best")
    with pytest.raises(InputError, match="query_all"):
        pets.query(["a"])


def test_documents_without_words(tmp_path):
    SearchIndex(["", "..."]).save(tmp_path / "index")
    assert SearchIndex.load(tmp_path / "index").query("a", relevant=[0]).ids == []


def test_a_minus_before_a_field_excludes_beside_an_operator_too():
    index = SearchIndex([{"from": name, "body": "refund"} for name in ("bob", "ann")], ["b", "a"])
    assert index.query("refund AND -from:bob").ids == index.query("refund -from:bob").ids == ["a"]
