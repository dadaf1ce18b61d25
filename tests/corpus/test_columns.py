import pytest

from sortal.base.errors import InputError
from sortal.corpus.reading import read, read_batches
from sortal.corpus.schema import Schema

COLUMNS = {
    "words": [
        "My card never came",
        "Why is there a fee",
        "I lost my new card",
        "Fees are too high",
    ],
    "short": ["Card", "Fee", "Lost", "High"],
    "kinds": ["card", "fees", "card", "fees"],
    "levels": ["low", "low", "high", "high"],
    "codes": ["0000123", "0000124", "0000125", "0000126"],
    "dates": ["2024-01-02"] * 2 + ["2024-01-03"] * 2,
    "links": [f"https://example.org/a/long/way/to/the/ticket/{letter}" for letter in "abcd"],
    "blank": [""] * 4,
}


@pytest.fixture
def table(write):
    def table(header, kinds):
        rows = zip(*(COLUMNS[kind] for kind in kinds.split()), strict=True)
        return write("t.csv", "\n".join([header, *map(",".join, rows)]))

    return table


@pytest.mark.parametrize(
    ("header", "kinds", "text", "label", "id"),
    [
        (" Text ,LABEL", "words kinds", ["Text"], "LABEL", None),
        ("category,message", "kinds words", ["message"], "category", None),
        ("ID,date,priority,text,label", "codes dates levels words kinds", ["text"], "label", "ID"),
        ("subject,body,Tags", "short words kinds", ["subject", "body"], "Tags", None),
        ("TicketID,review_text,queue", "codes words kinds", ["review_text"], "queue", "TicketID"),
        ("user_id,text,ticket_category", "levels words kinds", ["text"], "ticket_category", None),
        ("url,Datum,Inhalt,Art", "links dates words kinds", ["Inhalt"], "Art", None),
        ("text,predicted_label,queue", "words levels kinds", ["text"], "queue", None),
        (",text,label,tags", "codes words kinds blank", ["text"], "label", None),
        ("What went wrong for you?,Which team?", "words kinds", None, "Which team?", None),
    ],
)
def test_columns_are_found(table, header, kinds, text, label, id):
    corpus = read(table(header, kinds))
    assert corpus.fields.columns == (text or header.split(",")[:1])
    assert (corpus.label_columns, corpus.id_column) == ((label,), id)
    assert corpus.labels == COLUMNS["kinds"]
    assert corpus.ids == (COLUMNS["codes"] if id else [0, 1, 2, 3])


@pytest.mark.parametrize(
    "names", [("label", "category"), ("queue", "priority"), ("label", "label")]
)
def test_two_possible_labels(table, names):
    levels = read(table("text,label", "words levels"))
    path = table(",".join(["text", *names]), "words kinds levels")
    with pytest.raises(InputError, match=rf"'{names[0]}' or '{names[1]}.*--label"):
        read(path)
    assert read(path, label=names[0].upper()).labels == COLUMNS["kinds"]
    assert read(path, like=levels).labels == COLUMNS["levels"]


@pytest.mark.parametrize(
    ("header", "kinds"),
    [("text", "words"), ("id,text,date", "codes words dates"), ("text,label", "words blank")],
)
def test_no_labels(table, header, kinds):
    with pytest.raises(InputError, match=r"no label.*--label"):
        read(table(header, kinds))


@pytest.mark.parametrize("option", ["text", "label", "id"])
def test_a_missing_column(table, option):
    with pytest.raises(InputError, match=rf"no column 'nope'.*'text' and 'label'.*--{option}"):
        read(table("text,label", "words kinds"), **{option: "nope"})


def test_dates_are_not_taken_for_text(table):
    with pytest.raises(InputError, match=r"no text column.*--text"):
        read(table("created,label", "dates kinds"))


def test_the_label_cannot_be_the_text(table):
    with pytest.raises(InputError, match="twice"):
        read(table("text,label", "words kinds"), text="label", label="label")


def test_unused_text_is_pointed_out(table):
    corpus = read(table("text,Inhalt,label", "short words kinds"))
    assert corpus.notes == ["Did not use the text in 'Inhalt'. Repeat --text to name columns."]


def test_a_title_or_a_weak_name_does_not_replace_the_text(table):
    assert read(table("title,Inhalt,label", "short words kinds")).fields.columns == [
        "title",
        "Inhalt",
    ]
    with pytest.raises(InputError, match="could have its text in 'comment' or 'Inhalt'"):
        read(table("comment,Inhalt,label", "short words kinds"))


def test_a_blank_field_is_fine(table):
    corpus = read(table("a,b,label", "blank words kinds"), text=["B", "a"])
    assert corpus.texts[0] == {"b": "My card never came", "a": ""}
    assert repr(corpus) == "Corpus(4 documents, text=['b', 'a'], label=['label'])"


def test_a_models_fields(table):
    path = table("BODY, Subject,other", "words short kinds")

    def first(**options):
        return next(read_batches(path, **options)).texts[0]

    expected = [("subject", "Card"), ("body", "My card never came")]
    assert list(first(like=Schema(("subject", "body"))).items()) == expected
    assert first(like=Schema(("other",))) == "card"
    assert first(like=Schema(("title", "body")), text=["body", "subject"])["title"] == "Card"
    with pytest.raises(InputError, match="lacks 'title'"):
        first(like=Schema(("title", "body")))
    with pytest.raises(InputError, match="only the fields"):
        first(like=Schema(("title", "body")), text=["body", "subject", "other"])
    assert first(like=Schema(("subject", "to", "body")), text="other") == {
        "subject": "",
        "to": "",
        "body": "card",
    }


def test_a_models_one_field_may_be_renamed(table):
    (batch,) = read_batches(table("id,message", "codes words"), like=Schema(("text",)))
    assert (batch.texts, batch.labels, batch.multilabel) == (COLUMNS["words"], None, False)


def test_prediction_keeps_blank_text(write):
    (batch,) = read_batches(write("t.csv", "id,text\n1,a\n2,\n\n3,NaN\n"))
    assert (batch.ids, batch.texts) == (["1", "2", "3"], ["a", "", ""])
