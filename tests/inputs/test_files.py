"""Files as people save them."""

import gzip
import pickle

import polars as pl
import pytest

from sortal import SortalError
from sortal.base import limits


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "save",
    [
        lambda data: data.replace(b"\r\n", b"\n"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\r\n", b"\r\n\r\n"),
        lambda data: b"Export of 3 May\r\n\r\n" + data,
        lambda data: data.replace(b'"" charged ', b'""\r\ncharged\n'),
        gzip.compress,
    ],
)
def test_any_csv_gives_the_model_of_the_clean_file(user, rows, write, separator, save):
    data = save(user.table(rows, delimiter=separator).read_bytes())
    path = write("saved.csv" + ".gz" * (save is gzip.compress), data)
    clean = user.train(rows, tune=False, ngrams=2)
    assert user.train(path, tune=False, ngrams=2).path.read_bytes() == clean.path.read_bytes()


@pytest.mark.parametrize(
    "header", [("id", " Text ", "LABEL", "*"), ("n", "message", "category", "agent"), None]
)
def test_columns_are_found(user, rows, header):
    table = [(number, *row, f"agent{number}") for number, row in enumerate(rows)]
    path = user.table(table, header) if header else user.table(table[1:], table[0])
    trained = user.train(path, tune=False)
    assert trained.terms == user.train(rows, tune=False).terms
    assert trained.labels == ["bank", "post"]


def test_two_possible_label_columns(user, rows):
    path = user.table([(*row, row[1][0]) for row in rows], ("text", "queue", "team"))
    with pytest.raises(SortalError, match=r"'queue' or 'team'.*--label"):
        user.train(path)
    assert user.train(path, label="team").labels == ["b", "p"]


def test_a_column_named_like_a_pattern(user, rows):
    with pytest.raises(SortalError, match="Drop its"):
        user.train(user.table(rows, ("^a.*$", "label")))


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 3), ("utf-16", 1), ("utf-16-le", 3)])
def test_other_encodings(user, write, encoding, line):
    path = write("old.csv", "text,label\nplain,a\ncafé crème,b\n".encode(encoding))
    with pytest.raises(SortalError, match=rf"old.csv, line {line}.*--encoding"):
        user.train(path)
    assert user.train(path, encoding=encoding, tune=False).terms == {"plain", "café", "crème"}


def test_a_workbook_with_a_cover_page(user, rows, workbook):
    table = [("id", "text", "label"), *((f"{n:07}", *row) for n, row in enumerate(rows, 123))]
    path = workbook(Cover=[["Tickets of May"], ["Confidential"]], Data=table)
    trained = user.train(path)
    assert "'Data'" in trained.said
    assert user.predict(trained, path)[0]["id"] == "0000123"
    with pytest.raises(SortalError, match=r"'May' and 'June'.*--sheet"):
        user.train(workbook(May=table, June=table))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("one.csv", "text,label\nparcel lost,post\nparcel late,post\n", "At least two"),
        ("empty.csv", "", "is empty"),
        ("header.csv", "text,label\n", "is empty"),
        ("plain.txt", "parcel lost\nfee charged\n", "no __label__"),
        ("ids.csv", "text,label\n" + "".join(f"lost it,T{n}\n" for n in range(30)), "of its own"),
    ],
)
def test_what_cannot_be_learned_names_the_cause(user, write, name, content, cause):
    with pytest.raises(SortalError, match=cause):
        user.train(write(name, content))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data[:-10], "truncated"),
        (lambda data: data + b"more", "damaged or altered"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "does not match its checksum"),
        (lambda data: data.replace(b'format\\":1', b'format\\":7'), "newer Sortal"),
        (pickle.dumps, "not a Sortal model"),
        (lambda data: b"", "not a Sortal model"),
    ],
)
def test_a_bad_model_file_says_which_fault(user, model, write, change, message):
    with pytest.raises(SortalError, match=message):
        user.predict(write("bad.sortal", change(model.read_bytes())), ["text"])


def test_a_whole_book_is_one_document(user, rows, write):
    book = write("books/novel.txt", "my parcel was lost in chapter one. " * 150_000)
    assert user.labels(user.train(rows), book.parent) == [["post"]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", f"id,text\n1,short\n2,{'x' * 2000}\n", "a.csv, row 3, has 2,000 characters"),
        ("a.jsonl", f'{{"text": "{"x" * 20_000}"}}\n', "a line of over 5,000"),
        ("folder/a.txt", "x" * 2000, "a.txt has a text of over 1,000"),
        ("a.html", "<br>" * 2000, "a document of over 5,000"),
        ("a.mbox", "From a\nSubject: b\n\n" + "line\n" * 2000, "a message of over 5,000"),
    ],
    ids=["row", "line", "file", "page", "message"],
)
def test_past_a_limit(user, model, write, monkeypatch, small_batches, name, content, message):
    monkeypatch.setattr(limits, "DOCUMENT_CHARACTERS", 1000)
    monkeypatch.setattr(limits, "RECORD_SIZE", 5000)
    path = write(name, content)
    with pytest.raises(SortalError, match=message):
        user.predict(model, path.parent if "/" in name else path)


def test_too_many_labels_or_weights_or_too_long_ngrams(user, rows, tmp_path, monkeypatch):
    labels = [str(number) for number in range(limits.LABELS + 1)]
    pl.DataFrame({"text": "a", "label": labels * 2}).write_parquet(path := tmp_path / "a.parquet")
    with pytest.raises(SortalError, match="the limit is 50,000"):
        user.train(path)
    with pytest.raises(SortalError, match="from 0 to 10"):
        user.train(rows, ngrams=11)
    monkeypatch.setattr(limits, "WEIGHTS", 10)
    with pytest.raises(SortalError, match=r"limit of 10 weights.*--min-df"):
        user.train(rows)
