import numpy as np
import pytest

import sortal
from sortal import Classifier, ModelFileError
from sortal.base import container

TEXTS = ["red apple pie", "green apple", "blue sky", "grey sky today", "deep sea"]


@pytest.fixture
def path(tmp_path):
    Classifier("svm", tune=False, ngrams=2).fit(TEXTS, list("aabbc")).save(tmp_path / "m.sortal")
    return tmp_path / "m.sortal"


def test_options_and_preprocessing_are_stored(tmp_path):
    options = {"ngrams": (1, 2), "stem": "english", "stop_words": {"red"}, "c": np.float32(2)}
    classifier = Classifier("svm", tune=False, tf="bm25", **options).fit(TEXTS, [1, 1, 2, 2, 3])
    classifier.save(tmp_path / "m")
    loaded = sortal.load(tmp_path / "m")
    assert loaded.categorize("red apples") == classifier.categorize("red apples")
    assert loaded.categorize("red apples").labels == [1]
    assert (loaded.c, loaded.stem) == (2, "english")
    loaded.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "m").read_bytes()


def test_the_vocabulary_does_not_spell_out_the_texts(path):
    assert b"redapplepie" not in path.read_bytes()
    assert b"red appleapple pie" not in path.read_bytes()


def test_a_custom_tokenizer_is_needed_again(tmp_path, path):
    Classifier(tune=False, tokenizer=str.split).fit(TEXTS, list("aabbc")).save(tmp_path / "custom")
    assert sortal.load(tmp_path / "custom", tokenizer=str.split).categorize("sky").labels == ["b"]
    with pytest.raises(ModelFileError, match="with a custom tokenizer"):
        sortal.load(tmp_path / "custom")
    with pytest.raises(ModelFileError, match="without a custom tokenizer"):
        sortal.load(path, tokenizer=str.split)


def test_any_altered_byte_or_cut_is_refused(path):
    whole = path.read_bytes()
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            with pytest.raises(ModelFileError):
                sortal.load(path)


@pytest.mark.parametrize(
    ("section", "change"),
    [
        ("scorer.rows", lambda array: array + 1000),
        ("scorer.rows", lambda array: array - 1000),
        ("scorer.rows", lambda array: array[:-1]),
        ("scorer.weights", lambda array: array[:-1]),
        ("scorer.weights", lambda array: array[:, :-1]),
        ("scorer.weights", lambda array: array * np.nan),
        ("scorer.scales", lambda array: array[:-1]),
        ("calibration", lambda array: array[:-1]),
        ("words.lengths", lambda array: array + 1),
        ("words.frequencies", lambda array: array * 0),
        ("words.spellings", lambda array: array * 0),
    ],
)
def test_a_valid_checksum_does_not_make_an_index_trusted(path, section, change):
    description, sections, _ = container.read(path, lambda opened: opened)
    sections[section] = change(sections[section])
    container.write(path, container.Contents(description, sections))
    with pytest.raises(ModelFileError, match="contents disagree"):
        sortal.load(path)


def test_a_checksum_tested_on_another_thread_has_the_last_word(path, monkeypatch):
    monkeypatch.setattr(container, "_WORTH_A_THREAD", 0)
    whole = path.read_bytes()
    assert sortal.load(path, threads=2).predict(["blue sky"]) == ["b"]
    for place in range(container._header_size(whole), len(whole), 3):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :])
        with pytest.raises(ModelFileError, match="does not match its checksum"):
            sortal.load(path, threads=2)
