from types import SimpleNamespace

import polars as pl
import pytest

from sortal.base.errors import InputError, OptionError
from sortal.corpus.reading import read
from sortal.corpus.schema import Schema

SETS = [["a", "b"], ["a"], ["b", "c"], [], ["c", "a"]]


def knowing(labels, multilabel=None):
    return SimpleNamespace(schema=Schema((), labels, multilabel))


@pytest.fixture
def cells(tmp_path):
    def cells(labels, **options):
        path = tmp_path / "t.parquet"
        pl.DataFrame({"text": ["words"] * len(labels), "label": labels}).write_parquet(path)
        return read(path, **options)

    return cells


def test_spellings_merge_into_the_commonest(cells):
    corpus = cells(["Spam", "spam", " spam ", "ham"])
    assert corpus.labels == ["spam", "spam", "spam", "ham"]
    assert corpus.notes[0] == "Read the label 'Spam' as 'spam'."


def test_a_models_spellings_win(cells):
    assert cells(["spam", "spam", "new"], like=knowing(["SPAM"])).labels == ["SPAM", "SPAM", "new"]
    assert cells(["us", "US"], like=knowing(["US", "us"])).labels == ["us", "US"]


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([1, None, 2], ["1", "2"]),
        ([1.5, float("nan")], ["1.5"]),
        ([True, False], ["true", "false"]),
    ],
)
def test_labels_from_files_are_strings(cells, values, labels):
    assert cells(values).labels == labels


@pytest.mark.parametrize(
    "spell",
    [
        list,
        str,
        lambda labels: str(labels).replace("'", '"'),
        lambda labels: str(labels).replace(",", ""),
        lambda labels: str(labels).replace("'", ""),
        lambda labels: str(tuple(labels)) if labels else None,
        "|".join,
        ";".join,
        ", ".join,
        "\n".join,
    ],
)
def test_forms_of_multilabel_cells(cells, spell):
    corpus = cells([spell(labels) for labels in SETS])
    assert corpus.multilabel
    assert corpus.labels == SETS


def test_items_of_lists_are_opaque(cells):
    corpus = cells(["['a, b', \"it's\"]", '["\\ud83d\\ude0d"]', "[1, 2]", "plain", "['x', 'X']"])
    assert corpus.labels == [["a, b", "it's"], ["😍"], ["1", "2"], ["plain"], ["X"]]


def test_splitting_is_noted(cells):
    corpus = cells(["a|b", "b|c", "a", "c"])
    assert corpus.notes == ["Split label cells such as 'a|b' into 'a' and 'b'."]


@pytest.mark.parametrize(
    "labels",
    [
        ["Cards, Delivery", "Fees", "Loans"],
        ["Cards, Delivery", "Cards", "Fees"],
        ["Cards|Lost", "Cards|Stolen", "Fees|ATM"],
        ["[red]", "(1)", "=1+1", "<script>"],
    ],
)
def test_names_stay_whole(cells, labels):
    assert cells(labels).labels == labels


def test_a_name_with_a_comma_among_split_cells(cells):
    corpus = cells(["Cards, Delivery|Fees", "Fees|Loans", "Cards, Delivery", "Loans"])
    assert corpus.labels[:3] == [
        ["Cards, Delivery", "Fees"],
        ["Fees", "Loans"],
        ["Cards, Delivery"],
    ]


@pytest.mark.parametrize("labels", [["a;b", "a", "b"], ["a;x", "a;y", "b;x", "b;y"]])
def test_doubt(cells, labels):
    with pytest.raises(InputError, match=r"--label-separator ';'.*--single-label"):
        cells(labels)
    assert cells(labels, single_label=True).labels == labels
    assert cells(labels, label_separator=";").labels == [label.split(";") for label in labels]


def test_a_model_settles_the_form(cells):
    known = ["a", "b", "c, d"]
    corpus = cells(["A|b", "c, d", "a, new", "x|y", "x, y", ""], like=knowing(known, True))
    assert corpus.labels == [["a", "b"], ["c, d"], ["a", "new"], ["x", "y"], ["x, y"], []]
    assert cells(["a", "b"], like=knowing(known, True)).labels == [["a"], ["b"]]
    assert cells(["a|b", "a", "b"], like=knowing([], False)).labels == ["a|b", "a", "b"]
    assert cells([["a"], ["b"]], like=knowing([], False)).labels == ["a", "b"]
    with pytest.raises(InputError, match="several labels in row 2, but the model is single-label"):
        cells([["a"], ["a", "b"]], like=knowing([], False))


@pytest.mark.parametrize(("yes", "no"), [("1", "0"), ("TRUE", "FALSE"), ("x", ""), ("1.0", "0.0")])
@pytest.mark.parametrize("label", [None, ["a", "b", "c"]])
def test_a_column_per_label(write, yes, no, label):
    rows = [",".join(["words", *(yes if name in row else no for name in "abc")]) for row in SETS]
    corpus = read(write("t.csv", "\n".join(["text,a,b,c", *rows])), label=label)
    assert corpus.labels == [sorted(row) for row in SETS]
    assert corpus.label_columns == ("a", "b", "c")


def test_a_column_per_label_holds_only_yes_and_no(write):
    with pytest.raises(InputError, match=r"'b' .* not 0 or 1 in row 3"):
        read(write("t.csv", "text,a,b\nx,1,0\ny,0,maybe\n"), label=["a", "b"])


@pytest.mark.parametrize(("separator", "single"), [("", False), ("|", True)])
def test_impossible_options(cells, separator, single):
    with pytest.raises(OptionError, match="--label-separator"):
        cells(["a", "b"], label_separator=separator, single_label=single)


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["1", "2.5", "10", "1.0"], ["1", "2.5", "10", "1"]),
        (["[1, 2.5]", "[10]"], [["1", "2.5"], ["10"]]),
        (['"1.0"', '"1"'], ["1.0", "1"]),
    ],
)
def test_a_fraction_renames_no_whole_number(write, cells, labels):
    lines = (f'{{"text": "words", "label": {cell}}}\n' for cell in cells)
    assert read(write("t.jsonl", "".join(lines))).labels == labels


def test_whole_numbers_take_the_known_spelling(write):
    known = read(write("known.csv", "text,label\na,1.0\nb,2\nc,3\nd,3.0\n"))
    other = write("t.csv", "text,label\na,1\nb,2.0\nc,3\nd,3.0\n")
    assert read(other, like=known).labels == known.labels
