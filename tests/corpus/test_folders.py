import pytest

from sortal.base.errors import InputError
from sortal.corpus.reading import read, read_batches


@pytest.fixture
def folder(write, tmp_path):
    def folder(names, cats=None):
        for name in names.split():
            write(f"corpus/{name}", f"in {name}")
        if cats:
            write("corpus/cats.txt", cats)
        return tmp_path / "corpus"

    return folder


def test_a_folder_per_label(folder, write):
    path = folder("spam/1.txt pets/cats.txt pets/old/2 README pets/.DS_Store .git/config")
    write("corpus/spam/blank", "\n")
    corpus = read(path)
    assert corpus.ids == ["pets/cats.txt", "pets/old/2", "spam/1.txt"]
    assert corpus.labels == ["pets", "pets", "spam"]
    assert corpus.texts == [f"in {name}" for name in corpus.ids]
    assert corpus.notes == [
        "Skipped file README: not in a label's folder.",
        "Skipped file spam/blank: no text.",
    ]


def test_a_flat_folder_is_a_document_a_file(folder, small_batches):
    names = ["cats.txt", *(f"file{number:03}" for number in range(200))]
    path = folder(" ".join(names))
    batches = list(read_batches(path))
    assert len(batches) > 2
    assert [name for batch in batches for name in batch.ids] == names
    with pytest.raises(InputError, match="has no labels"):
        read(path)


def test_cats_in_the_folder(folder):
    path = folder("1 2 3 4", cats="1 a b\r\n\r\n2\tb\r\n3\r\n5 a\r\n")
    corpus = read(path)
    assert (corpus.ids, corpus.labels) == (["1", "2", "3"], [["a", "b"], ["b"], []])
    assert corpus.notes == [
        "cats.txt lists the missing file 5.",
        "Skipped file 4: not in cats.txt.",
    ]
    assert next(read_batches(path)).ids == ["1", "2", "3", "4"]


@pytest.mark.parametrize(
    "cats", ["training/1 a\ntraining/2 b\ntest/1 c\ntest/3 a", "1 a\n2 b\n3 a"]
)
def test_cats_in_the_parent(folder, cats):
    path = folder("training/1 training/2 test/1 test/3", cats)
    corpus = read(path / "training")
    assert (corpus.ids, corpus.labels, corpus.notes) == (["1", "2"], ["a", "b"], [])
    with pytest.raises(InputError, match=r"Name one part: .*training or .*test"):
        read(path)


def test_training_and_test_are_not_labels(folder):
    with pytest.raises(InputError, match="both training and test"):
        read(folder("news-train/a/1 news-train/b/2 news-test/a/3"))


def test_a_file_in_another_encoding_is_named(folder, write):
    path = folder("a/1")
    write("corpus/b/2", "one\ncafé".encode("cp1252"))
    with pytest.raises(InputError, match=r"b.2, line 2, .*--encoding"):
        read(path)
    assert read(path, encoding="cp1252").texts[1] == "one\ncafé"


def test_a_link_back_up_is_not_followed(folder):
    path = folder("a/1 b/2")
    (path / "a" / "loop").symlink_to(path)
    assert read(path).ids == ["a/1", "b/2"]


def test_an_empty_folder(tmp_path):
    with pytest.raises(InputError, match="is empty"):
        read(tmp_path)
