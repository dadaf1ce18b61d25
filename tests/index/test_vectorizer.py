import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from sortal import InputError, NotFittedError, OptionError, Vectorizer

WORDS = {"token_pattern": r"\w+"}
RAW = {"tf": "count", "idf": "none", "normalize": False}


def in_order_of(oracle, vectorizer, matrix):
    names = vectorizer.get_feature_names_out()
    assert sorted(names) == oracle.get_feature_names_out().tolist()
    return matrix[:, np.argsort(names)]


@pytest.mark.parametrize(
    ("options", "oracle"),
    [
        ({}, TfidfVectorizer(sublinear_tf=True, **WORDS)),
        ({"ngrams": 3}, TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 3), **WORDS)),
        ({"ngrams": (2, 2), **RAW}, CountVectorizer(ngram_range=(2, 2), **WORDS)),
        ({"tf": "count", "min_df": 3}, TfidfVectorizer(min_df=3, **WORDS)),
        ({"tf": "binary", "normalize": False}, TfidfVectorizer(binary=True, norm=None, **WORDS)),
    ],
)
def test_agrees_with_scikit_learn(topics, options, oracle):
    texts, _ = topics(4000, 5)
    seen, unseen = texts[:3000], [*texts[3000:], "", "unknown", "n1 " * 1000]
    vectorizer = Vectorizer(**options)
    for ours, theirs in (
        (vectorizer.fit_transform(seen), oracle.fit_transform(seen)),
        (vectorizer.transform(unseen), oracle.transform(unseen)),
    ):
        assert abs(in_order_of(oracle, vectorizer, ours) - theirs).max() < 1e-5


def test_weightings_by_their_formulas():
    texts = ["a a a b", "a c", "a b"]
    counts, df = np.array([[3, 1, 0], [1, 0, 1], [1, 1, 0]]), np.array([3, 2, 1])

    def weights(**options):
        return Vectorizer(normalize=False, **options).fit_transform(texts).toarray()

    expected = counts / counts.max(axis=1, keepdims=True) * np.log(3 / df)
    assert weights(tf="max", idf="plain") == pytest.approx(expected, abs=1e-6)
    lengths = counts.sum(axis=1, keepdims=True)
    saturated = counts * 2.2 / (counts + 1.2 * (0.25 + 0.75 * lengths / lengths.mean()))
    expected = saturated * np.log(1 + (3 - df + 0.5) / (df + 0.5))
    assert weights(tf="bm25", idf="bm25") == pytest.approx(expected, abs=1e-6)


def test_a_term_in_every_document_gives_a_zero_vector():
    matrix = Vectorizer(idf="plain").fit_transform(["a", "a b"])
    assert matrix.toarray().tolist() == [[0, 0], [0, 1]]


def test_two_blocks_make_one_unit_vector():
    vectorizer = Vectorizer(char_ngrams=1)
    matrix = vectorizer.fit_transform(["ab", "b"]).toarray()
    assert vectorizer.get_feature_names_out().tolist() == ["ab", "b", "chars:a", "chars:b"]
    assert np.linalg.norm(matrix, axis=1) == pytest.approx([1, 1])


@pytest.mark.parametrize("options", [{"ngrams": 2, "char_ngrams": 3}, {"stem": "english"}])
def test_threads_change_nothing(topics, options):
    texts, _ = topics(8000, 5)
    one, many = (Vectorizer(**options, threads=threads) for threads in (1, 5))
    assert (one.fit_transform(texts) != many.fit_transform(texts)).nnz == 0
    assert one.get_feature_names_out().tolist() == many.get_feature_names_out().tolist()


TEXTS = ["the card\0is late", None, "naïve café 😡", ""]


@pytest.mark.parametrize(
    "container",
    [
        tuple,
        iter,
        lambda texts: [float("nan") if text is None else text for text in texts],
        lambda texts: np.array(texts, object),
        lambda texts: np.array([text or "" for text in texts]).reshape(-1, 1),
        lambda texts: pd.Series(texts, index=[9, 3, 1, 0]),
        lambda texts: pd.Series(texts, dtype="category"),
        lambda texts: pd.DataFrame({"message": texts}),
        pl.Series,
        lambda texts: pl.Series(texts, dtype=pl.Categorical),
        lambda texts: pl.DataFrame({"title": [""] * 4, "body": texts}),
        pa.array,
        lambda texts: pa.chunked_array([texts[:1], texts[1:]]),
        lambda texts: pa.table({"text": texts}),
        lambda texts: [{"title": None, "body": text} for text in texts],
        lambda texts: {"body": texts},
    ],
)
def test_containers(container):
    expected = Vectorizer(ngrams=2).fit_transform(TEXTS).toarray()
    assert (
        Vectorizer(ngrams=2).fit_transform(container(TEXTS)).toarray().tolist() == expected.tolist()
    )


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ("one text", r"pass \[text\]"),
        ({"title": "one document"}, r"pass \[document\]"),
        (["fine", b"bytes"], "Document 1 is bytes"),
        ([{"a": "x", "b": "y"}, {"a": "x"}], "Document 1 has no field 'b'"),
        (["!", ""], "No term is left"),
        ([], "No term is left"),
        (["x" * 20_000_001], "limit is 20,000,000"),
    ],
)
def test_bad_texts(texts, message):
    with pytest.raises(InputError, match=message):
        Vectorizer().fit(texts)


@pytest.mark.parametrize(
    "options",
    [
        {"ngrams": 11},
        {"ngrams": 0},
        {"ngrams": (3, 2)},
        {"tf": "x"},
        {"min_df": 0.5},
        {"threads": 0},
    ],
)
def test_bad_options(options):
    with pytest.raises(OptionError, match=next(iter(options))):
        Vectorizer(**options).fit(["text"])


def test_unfitted_empty_and_pickled():
    with pytest.raises(NotFittedError):
        Vectorizer().transform(["text"])
    vectorizer = pickle.loads(pickle.dumps(Vectorizer().fit(["a b"])))
    assert vectorizer.transform([]).shape == (0, 2)
    assert vectorizer.transform(["b"]).toarray().tolist() == [[0, 1]]
