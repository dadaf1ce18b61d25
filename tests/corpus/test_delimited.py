import csv
import gzip
import io
import random

import pytest

from sortal.base.errors import InputError, OptionError
from sortal.corpus.reading import read, read_batches

TEXTS = ["My card, it never came", 'A "fee"; why | how?', "Two\nlines", "Café fees", "Lost card"]
LABELS = ["card", "fees", "card", "fees", "card"]
ROWS = list(zip(TEXTS, LABELS, strict=True))


def table(rows=ROWS, header=("text", "label"), **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **{"lineterminator": "\n"} | dialect).writerows(
        [header] * bool(header) + rows
    )
    return buffer.getvalue()


SAVED = {
    "clean": table(),
    "semicolons": table(delimiter=";"),
    "tabs": table(delimiter="\t"),
    "bars": table(delimiter="|"),
    "crlf": table(lineterminator="\r\n"),
    "doubled returns": table(lineterminator="\r\r\n"),
    "returns": table(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "bom": "\ufeff" + table(quoting=csv.QUOTE_ALL),
    "no last line end": table().rstrip(),
    "blank rows": "\n\n" + table([(), *ROWS[:2], ("", ""), (), *ROWS[2:], (" ",), ()]),
    "title": "Tickets, March\nExported by Ann\n\n" + table(delimiter=";"),
    "padded title": "Tickets,\n,\n" + table(),
    "title like a header": "Comments\n" + table(),
    "excel's hint": "sep=;\n" + table(delimiter=";"),
    "trailing separators": table([(*row, "") for row in ROWS]),
    "repeated header": table(ROWS[:2]) + table(ROWS[2:]),
    "no header": table(header=()),
    "no header, label first": table([row[::-1] for row in ROWS], header=(), delimiter="\t"),
    "numbered header": table(header=(0, 1)),
    "other language": table(header=("Nachricht", "Kategorie"), delimiter=";"),
    "spaces": table(quoting=csv.QUOTE_ALL).replace('","', '", "'),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_every_way_of_saving_gives_the_same_corpus(write, content):
    corpus = read(write("t.csv", content))
    assert (corpus.texts, corpus.labels, corpus.ids) == (TEXTS, LABELS, [0, 1, 2, 3, 4])


@pytest.mark.parametrize("name", ["t.tsv", "T.CSV", "t.txt", "t", "t[1].csv"])
def test_a_table_under_any_ending(write, name):
    path = write(name, table(delimiter="\t"))
    assert read(path).texts == next(read_batches(path)).texts == TEXTS


def test_gzip(write):
    packed = gzip.compress(table().encode())
    assert read(write("t.csv.gz", packed)).texts == TEXTS
    with pytest.raises(InputError, match=r"Cannot read .*cut\.csv\.gz"):
        read(write("cut.csv.gz", packed[:-20]))


@pytest.mark.parametrize(
    ("encoding", "line"), [("cp1252", 6), ("utf-16", 1), ("utf-16-le", 1), ("utf-16-be", 1)]
)
def test_other_encodings_must_be_named(write, encoding, line):
    content = table() if encoding in ("cp1252", "utf-16") else table().replace("é", "e")
    path = write("t.csv", content.encode(encoding))
    with pytest.raises(InputError, match=rf"t\.csv, line {line}, .*--encoding"):
        read(path)
    assert read(path, encoding=encoding).texts[:3] == TEXTS[:3]


def test_a_bad_byte_in_a_later_batch_names_its_line(write, small_batches):
    with pytest.raises(InputError, match="line 502,"):
        read(write("t.csv", b"text,label\n" + b"some words,a\n" * 500 + b"caf\xe9,b\n"))


@pytest.mark.parametrize("encoding", ["klingon", "hex"])
def test_unknown_encoding(write, encoding):
    with pytest.raises(OptionError, match="--encoding"):
        read(write("t.csv", table()), encoding=encoding)


def test_cells_stay_as_typed(write):
    texts = ["NA", "null", "007", "1 2", " padded ", "None", "x^"]
    labels = ["New York", "a,b", "01", "1.0", "NA", "None", "true"]
    corpus = read(write("t.csv", table(list(zip(texts, labels, strict=True)))))
    assert (corpus.texts, corpus.labels, corpus.notes) == (texts, labels, [])


def test_quotes_and_returns_inside_unquoted_text_are_text(write):
    corpus = read(write("t.csv", 'text,label\na 5" disk,a\nplain\rtext,b\na 7" one,a\n'))
    assert corpus.texts == ['a 5" disk', "plain\rtext", 'a 7" one']


def test_tsv_without_quoting(write):
    texts = ['"Great" film', '"never closed', "plain", '"a" and "b"']
    assert read(write("t.tsv", "".join(f"pos\t{text}\n" for text in texts))).texts == texts


@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ("one, two,b", "has 3 cells"),
        ('"never closed,b', "has a quote"),
        ('"a" and "b",b', "has a quote"),
        (r'"say \"hi\" now",b', "has a quote"),
    ],
)
def test_a_malformed_row_is_named(write, row, fault):
    with pytest.raises(InputError, match=rf"t\.csv, row 4, {fault}"):
        read(write("t.csv", f'text,label\n"two\nlines",a\n\n{row}\nlast,a\n'))


def test_skipped_rows_are_numbered_as_a_spreadsheet_shows_them(write):
    corpus = read(write("t.csv", 'Title\n\ntext,label\n"a\nb",x\n,y\n\nnan,y\n  ,y\nc,\nd,y\n'))
    assert (corpus.texts, corpus.labels, corpus.ids) == (["a\nb", "d"], ["x", "y"], [0, 5])
    assert corpus.notes == [
        "Took row 3 as the header.",
        "Skipped rows 5, 7 and 8: no text.",
        "Skipped row 9: no label.",
    ]
    assert corpus.frame["text"].to_list() == corpus.texts


def test_only_the_first_skipped_rows_are_named(write):
    corpus = read(write("t.csv", "text,label\na,x\n" + ",y\n" * 20))
    assert corpus.notes == ["Skipped rows 3, 4, 5, 6, 7 and 15 more: no text."]


def test_a_label_that_reads_like_a_header(write):
    corpus = read(
        write("t.csv", "Hi,question\nNice,comment\nWhy,question\nFine,comment\n"), text="column_1"
    )
    assert corpus.texts == ["Hi", "Nice", "Why", "Fine"]


@pytest.mark.parametrize("header", ["text\n", ""])
def test_one_column_keeps_its_commas_and_blank_rows(write, header):
    (batch,) = read_batches(write("t.csv", f'{header}Refund\nHello, you\n\n"a, b"\nBye\n'))
    assert batch.texts == ["Refund", "Hello, you", "", "a, b", "Bye"]


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize("stray_quotes", [False, True])
def test_batches_may_end_anywhere(write, small_batches, separator, stray_quotes):
    rng = random.Random(0)
    pieces = ["a", "é", "😍", " ", ",", "\t", '"', "\n", "\r\n"]
    lengths = [rng.choice([1, 9, 40, 900]) for _ in range(200)]
    texts = ["first"] + ["x" + "".join(rng.choices(pieces, k=length)) for length in lengths]
    content = table(list(enumerate(texts)), ("n", "text"), delimiter=separator)
    if stray_quotes:
        content = content.replace(f"0{separator}", f'0"{separator}')
    batches = list(read_batches(write("t.csv", content)))
    assert len(batches) > 20
    assert [text for batch in batches for text in batch.texts] == texts
    assert [id for batch in batches for id in batch.ids] == list(range(len(texts)))


def test_a_long_first_document_without_a_header(write):
    text = "A line, of a book\n" * 20_000
    assert read(write("t.tsv", table([(text, "card"), *ROWS], (), delimiter="\t"))).texts[0] == text


def test_one_column_loses_no_rows_to_a_document_that_reads_like_a_header(write):
    texts = ["Where is my parcel", "Great", "", "Feedback", "Late again"]
    path = write("t.csv", "\n".join(texts))
    assert next(read_batches(path)).texts == texts
    assert next(read_batches(path, text="feedback")).texts == ["Late again"]
    assert next(read_batches(write("titled.csv", "March\n\nText\nLate\n"))).texts == ["Late"]
