"""What holds for any text and any model file. Hypothesis is seeded in conftest.py."""

import copy
from contextlib import suppress
from functools import cache

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sortal
from sortal import Classifier, ModelFileError, SortalError
from sortal.base import container
from sortal.index import counting

WORDS = ["red", "sky", "sea", "pie", "天气", "😡", "café", "!", "\n"]
TEXTS = st.lists(st.sampled_from(WORDS) | st.text(max_size=5), max_size=12).map(" ".join)
# Every kind of scorer, of stored weights and of decider.
RECIPES = [
    {},
    {"min_confidence": 0.4, "labels": 2},
    {"method": "svm", "tune": False, "ngrams": 2, "stem": "english", "stop_words": ["pie"]},
    {"method": "multinomial-nb", "multilabel": True},
    {"method": "bernoulli-nb", "tune": False},
    {"method": "rocchio", "tf": "bm25", "multilabel": True, "thresholds": "rcut"},
    {"method": "knn"},
    {"method": "knn", "lsi": 3, "metric": "euclidean"},
    {"method": "mlp", "hidden": 4, "clusters": 3},
    {"method": "tree"},
    {"method": "ripper", "multilabel": True},
    {
        "rules": "d: sky\n except: /pie/\na +1: red",
        "mask": "x",
        "label_map": {"a": "b"},
        "never": "c",
    },
]
RECIPE = st.sampled_from(range(len(RECIPES)))


@cache
def trained(number):
    options, random = dict(RECIPES[number]), np.random.default_rng(0)
    count, multilabel = options.pop("labels", 3), options.pop("multilabel", False)
    texts = [" ".join([WORDS[n % count], *random.choice(WORDS[3:], 3)]) for n in range(24)]
    labels = [["abc"[n % count]] if multilabel else "abc"[n % count] for n in range(24)]
    return Classifier(**options).fit({"title": texts, "body": texts[::-1]}, labels)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "m.sortal"


@given(RECIPE, st.lists(TEXTS, min_size=1, max_size=40), st.integers(1, 4), st.integers(20, 500))
def test_any_batching_or_thread_count_gives_the_same_scores(recipe, texts, threads, chunk):
    classifier = copy.copy(trained(recipe))
    alone = np.concatenate([classifier.predict_proba([text]) for text in texts])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(counting, "_CHUNK_CHARACTERS", chunk)
        classifier.threads = threads
        assert np.array_equal(classifier.predict_proba(texts), alone)
        assert np.array_equal(classifier.predict_proba(pl.Series(texts[::-1])), alone[::-1])


@given(st.lists(TEXTS, min_size=2, max_size=30), st.integers(2, 4), st.integers(20, 500))
def test_any_batching_or_thread_count_counts_alike(texts, threads, chunk):
    def counted(threads):
        vectorizer = sortal.Vectorizer(ngrams=2, char_ngrams=3, threads=threads)
        matrix = vectorizer.fit_transform([*texts, "word"])
        return vectorizer.get_feature_names_out().tolist(), matrix.toarray().tolist()

    whole = counted(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(counting, "_CHUNK_CHARACTERS", chunk)
        assert counted(threads) == whole


@given(RECIPE, st.lists(TEXTS, max_size=10))
def test_save_and_load_change_nothing(path, recipe, texts):
    trained(recipe).save(path)
    saved, loaded = path.read_bytes(), sortal.load(path)
    assert loaded.categorize_all(texts) == trained(recipe).categorize_all(texts)
    loaded.save(path)
    assert path.read_bytes() == saved


@given(RECIPE, st.floats(0, 1), st.integers(0, 10_000), st.binary(max_size=8))
def test_any_bytes_altered_cut_or_added_are_refused(path, recipe, share, removed, added):
    trained(recipe).save(path)
    at = int(share * len(whole := path.read_bytes()))
    for end in (at + len(added), at + removed):
        if (damaged := whole[:at] + added + whole[end:]) != whole:
            path.write_bytes(damaged)
            with pytest.raises(ModelFileError):
                sortal.load(path)


def places(value):
    """Each container in a description, with each of its keys."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(min(len(value), 2)):
            yield value, key
            yield from places(value[key])


ODD_VALUES = [None, True, -1, 0, 2, 2**70, 10**400, 0.5, float("nan"), "x", [], [0], {}]
ODD_ARRAYS = [
    lambda array: array[:-1],
    lambda array: array[:0],
    lambda array: array[::-1],
    lambda array: array[..., 1:],
    lambda array: np.concatenate([array, array]),
    lambda array: array * 0,
    lambda array: array.astype(np.int32) - 1,
    lambda array: array.astype(np.int8),
    lambda array: np.full_like(array, 127) if array.dtype.kind == "i" else np.full_like(array, 255),
]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("recipe", range(len(RECIPES)))
def test_a_forged_file_is_refused_or_works(path, run, recipe):
    """With checksums that fit. Under `make bounds` this shows that no index is trusted."""
    trained(recipe).save(path)
    description, sections, _ = container.read(path, lambda opened: opened)

    def attempt(sections):
        container.write(path, container.Contents(description, sections))
        with suppress(ModelFileError):
            loaded = sortal.load(path)
            assert len(loaded.categorize_all([" ".join(WORDS), ""])) == 2
            with suppress(SortalError):
                loaded.explain(" ".join(WORDS)).to_dict()
                loaded.learn(["red wine"], loaded.classes_[:1])
            assert run("info", path).status in (0, 2)

    for name, array in sections.items():
        for change in ODD_ARRAYS:
            attempt(sections | {name: change(array)})
        attempt({other: sections[other] for other in sections if other != name})
    for turn, (holder, key) in enumerate(list(places(description))):
        kept = holder[key]
        for holder[key] in ODD_VALUES[(turn + recipe) % 4 :: 4]:
            attempt(sections)
        holder[key] = kept
