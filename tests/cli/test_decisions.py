from pathlib import Path

import polars as pl
import pytest

import sortal


def test_explain(run, model, monkeypatch):
    text = "Where is my\x1b parcel?"
    explanation = run("explain", model, text, "--json").json
    assert (explanation["label"], explanation["terms"][0]["term"]) == ("delivery", "parcel")
    assert (
        run("predict", model, "--explain", stdin=text.encode()).lines[0]["explanation"]
        == explanation
    )
    assert (
        run("explain", model, "--for-label", "bug", "--json", stdin=b"parcel").json["label"]
        == "bug"
    )
    assert "\x1b" not in run("explain", model, text).out
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert "48;5;75mparcel\x1b[0m" in run("explain", model, text).out


def test_info_lists_the_strongest_terms(run, model):
    assert "cancel" in run("info", model, "--json").json["strongest_terms"]["cancellation"]
    out = run("info", model, "--for-label", "cancellation", "--top", "1").out
    assert out.splitlines()[-1].split() == ["cancellation", "cancel"]


def test_min_confidence(run, model):
    Path("d.csv").write_text("text,label\ncancel my plan,cancellation\nhello,bug\n")
    lines = run("predict", model, "d.csv", "--min-confidence", "0.9").lines
    assert [line["unsure"] for line in lines] == [None, "low confidence"]
    report = run("evaluate", model, "d.csv", "--min-confidence", "0.9", "--json").json
    assert (report["coverage"], report["sure_precision"]) == (0.5, 1)


def test_precision_on_validation_data(run, tickets_path):
    frame = pl.read_csv(tickets_path)
    frame[:300].write_csv("old.csv")
    frame[300:].with_columns(pl.col("label").str.to_uppercase()).write_csv("recent.csv")
    summary = run(
        "train", "old.csv", "--validation", "recent.csv", "--precision", "0.7", "--json"
    ).json
    report = run("evaluate", "old.sortal", "recent.csv", "--json").json
    assert summary["estimate"]["documents"] == 120
    assert 0.7 <= report["sure_precision"] < 0.8
    assert "from the validation data" in run("info", "old.sortal").out


def test_row_and_class_weights(run):
    Path("d.csv").write_text("text;label;weight\nsame;a;1\nsame;b;2,5\n;a;\n")
    train = ["train", "d.csv", "--no-tune", "--row-weight", "weight"]
    assert run(*train).status == 0
    assert sortal.load("d.sortal").categorize("same").labels == ["b"]
    assert run(*train, "--class-weight", "a=3, b=1").status == 0
    assert sortal.load("d.sortal").categorize("same").labels == ["a"]
    assert sortal.load("d.sortal").class_weight == {"a": 3, "b": 1}


@pytest.mark.parametrize("weight", ["heavy", "-1", "", "1,000", "nan"])
def test_a_bad_row_weight_is_named(run, weight):
    Path("d.csv").write_text(f"text;label;weight\nsame;a;1\nsame;b;{weight}\n")
    assert "is not a weight in row 3" in run("train", "d.csv", "--row-weight", "weight").err


def test_max_size_says_its_cost(run, tickets_path):
    assert "Meeting the size" in run("train", tickets_path, "--max-size", "50kB").out
    assert Path("tickets.sortal").stat().st_size <= 50_000
