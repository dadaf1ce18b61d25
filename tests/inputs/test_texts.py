"""Texts in any script, and texts that look like something else."""

import csv

import pyarrow as pa
import pytest

import sortal


def test_blank_text(user, rows):
    trained = user.train([("", "post"), *rows, ("nan", "bank"), (" ", "bank")])
    assert "Skipped rows 2, 15 and 16: no text" in trained.said
    assert "nan" not in trained.terms
    results = user.predict(trained, ["parcel", "", "NaN", "zzzz", "fee"])
    assert [result["labels"] for result in results] == [["post"], [], [], [], ["bank"]]
    assert [r["unsure"] for r in results[1:4]] == ["empty text", "empty text", "no known term"]


@pytest.mark.parametrize(
    ("one", "other", "asked"),
    [
        ("NA", "null", "NA"),
        ("007", "1 2", "007"),
        ("今天是个阴天", "我们去吃饭吧", "明天也是阴天"),
        ("เดี๋ยวส่งให้", "ขอบคุณมาก", "ส่งให้แล้ว"),
        ("आधुनिक हिन्दी", "आधा हंद", "हिन्दी"),
        ("café", "cafe", "cafe\u0301"),
        ("Straße", "Strafe", "STRASSE"),
        ("ＡＢＣ", "abd", "abc"),
        ("ok 😡", "ok 😍", "😡"),
    ],
)
@pytest.mark.parametrize("tune", [True, False])
def test_texts_are_told_apart(user, one, other, asked, tune):
    trained = user.train([(one, "one"), (other, "other")] * 4, tune=tune)
    assert user.labels(trained, [asked, other]) == [["one"], ["other"]]


def test_newlines_are_white_space(user, rows):
    results = user.predict(user.train(rows), ["lost parcel", "lost\nparcel", "lost\r\nparcel\n"])
    assert [result["scores"] for result in results] == [results[0]["scores"]] * 3


def test_a_lone_surrogate_or_nul_leaves_the_rest(run, model, write):
    classifier = sortal.load(model)
    clean = classifier.categorize("my parcel never came").labels
    for odd in "\ud800\0":
        assert classifier.categorize(f"my parcel{odd} never came").labels == clean
    path = write("a.jsonl", '{"text": "my parcel\\ud800 never\\u0000 came"}\n')
    assert run("predict", model, path).lines[0]["labels"] == clean
    assert run("predict", model, stdin=b"my parcel\0 never came").lines[0]["labels"] == clean


def test_arrow_buffers_are_not_taken_on_trust(model):
    damaged = pa.array([b"parcel \xf0"]).view(pa.string())
    with pytest.raises(sortal.InputError, match="Arrow data is damaged"):
        sortal.load(model).predict(damaged)


@pytest.mark.parametrize("odd", ["<script>x", "=1+1", "[red]x", "\x1b[2Jx"])
def test_markup_stays_text(user, run, odd):
    trained = user.train(path := user.table([(f"{odd} one", odd), ("two", "plain")] * 4))
    assert user.labels(trained, ["one"]) == [[odd]]
    assert "<script" not in trained.classifier.explain(f"{odd} one")._repr_html_()
    for command in (["info"], ["evaluate", path], ["explain", f"{odd} one"]):
        shown = run(command[0], trained.path, *command[1:]).out
        assert odd.replace("\x1b", "\\x1b") in shown
        assert "\x1b" not in shown
    written = run("predict", trained.path, path, "--format", "csv").out
    assert not any(cell.startswith("=") for row in csv.reader(written.splitlines()) for cell in row)
