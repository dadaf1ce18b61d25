from datetime import datetime
from pathlib import Path

import polars as pl
import pytest

import sortal


def test_train_says_what_it_read_and_what_to_expect(run, tickets_path):
    outcome = run("train", tickets_path)
    assert "Read 420 documents" in outcome.out
    assert "text from 'text', labels from 'label'" in outcome.out
    assert "always naming the commonest label: 17.6%" in outcome.out
    assert len(sortal.load("tickets.sortal").classes_) == 7


def test_training_renames_and_ignores_labels(run, tickets_path, tickets, write):
    write("map.txt", "billing -> money\n")
    changes = "--label-map", "map.txt", "--rename", "returns=delivery", "--ignore", "cancellation"
    labels = run("train", tickets_path, "-o", "m", "--no-tune", *changes, "--json").json["labels"]
    assert set(labels) == {*tickets.labels, "money"} - {"billing", "returns", "cancellation"}
    again = run("train", tickets_path, "-o", "n", "--like", "m", "--ignore", "delivery", "--json")
    assert set(again.json["labels"]) == set(labels) - {"delivery"}


def test_options_mean_the_same_as_in_python(run, tickets_path, tickets):
    options = "--method multinomial-nb --no-tune --ngrams 1-2 --alpha 0.1 --no-lowercase --min-df 2"
    summary = run("train", tickets_path, "-o", "m", *options.split(), "--json").json
    assert (summary["documents"], summary["labels"]) == (420, sorted(set(tickets.labels)))
    assert summary["estimate"] is None
    twin = sortal.Classifier(
        "multinomial-nb", tune=False, ngrams=2, alpha=0.1, lowercase=False, min_df=2
    ).fit(tickets.texts, tickets.labels)
    assert sortal.load("m").categorize_all(tickets.texts) == twin.categorize_all(tickets.texts)


def test_every_option_of_the_classifier_is_on_the_command_line(run):
    options = sortal.Classifier().get_params().keys() - {"tokenizer", "recipe"}
    usage = run("train", "--help").out
    assert [name for name in options if f"--{name.replace('_', '-')} " not in usage] == []


def test_predict_gives_one_line_for_each_line(run, model):
    lines = run("predict", model, stdin=b"where is my parcel\r\n\nrefund\x0cme").lines
    assert [line["id"] for line in lines] == [0, 1, 2]
    expected = sortal.load(model).categorize("where is my parcel")
    assert lines[0]["labels"] == expected.labels == ["delivery"]
    assert list(lines[0]["scores"]) == list(expected.scores)
    assert lines[0]["scores"] == pytest.approx(expected.scores, rel=1e-5)
    assert (lines[1]["labels"], lines[1]["unsure"]) == ([], "empty text")


@pytest.mark.parametrize("ending", ["csv", "parquet", "xlsx"])
def test_predict_keeps_the_columns_and_replaces_none(run, model, ending):
    Path("in.csv").write_text("id,text,confidence\n007,where is my parcel,high\n008,,low\n")
    assert run("predict", model, "in.csv", "-o", f"out.{ending}").status == 0
    read = {"csv": lambda p: pl.read_csv(p, infer_schema=False), "xlsx": pl.read_excel}
    frame = read.get(ending, pl.read_parquet)(f"out.{ending}")
    assert frame.columns[:4] == ["id", "text", "confidence", "predicted_label_2"]
    assert frame.select("id", "confidence", "predicted_label_2", "unsure_2").rows() == [
        ("007", "high", "delivery", None),
        ("008", "low", None, "empty text"),
    ]
    assert [line["id"] for line in run("predict", model, "in.csv").lines] == ["007", "008"]


def test_a_model_with_one_field_reads_a_subject_and_a_body(run, model):
    Path("in.csv").write_text("subject,body\nparcel,\n,refund\n")
    expected = run("predict", model, stdin=b"parcel\nrefund\n").lines
    assert run("predict", model, "in.csv").lines == expected


def test_multilabel_with_two_text_columns(run):
    rows = [("wheat", "harvest up", ["grain", "wheat"]), ("oil", "price down", ["oil"])] * 6
    pl.DataFrame(rows, ["head", "story", "tags"], orient="row").write_ndjson("news.jsonl")
    assert run("train", "news.jsonl", "--text", "head", "--text", "story").status == 0
    assert sorted(run("predict", "news.sortal", "news.jsonl").lines[0]["labels"]) == rows[0][2]
    assert run("evaluate", "news.sortal", "news.jsonl", "--json").json["micro_f1"] == 1
    Path("other.csv").write_text("story\nharvest\n")
    assert "head" in run("predict", "news.sortal", "other.csv").err


def test_evaluate(run, model):
    Path("test.csv").write_text("text,label\nwhere is my parcel,DELIVERY\ncharged twice,legal\n")
    outcome = run("evaluate", model, "test.csv", "--json")
    assert outcome.json["accuracy"] == outcome.json["micro_f1"] == 0.5
    assert outcome.json["per_label"]["delivery"]["f1"] == 1
    assert "count as misses: 'legal'" in outcome.err
    table = run("evaluate", model, "test.csv").out
    assert "n/a" in table
    assert "Confusion matrix" in table


def test_a_model_with_integer_labels_evaluates_on_a_file(run):
    sortal.Classifier(tune=False).fit(["good", "bad"], [1, 0]).save("m")
    Path("test.csv").write_text("text,label\ngood,1\nbad,0\n")
    assert run("evaluate", "m", "test.csv", "--json").json["accuracy"] == 1
    assert run("predict", "m", stdin=b"good").lines[0]["labels"] == [1]


def test_info(run, model):
    assert run("info", model, "--json").json["label_counts"]["delivery"] == 74
    assert "420 documents" in run("info", model).out


def test_users_text_cannot_steer_the_terminal(run):
    label = "\x1b[31m[red]"
    pl.DataFrame({"text": ["a\x1b[2J", "b"] * 5, "label": [label, "x"] * 5}).write_csv("d.csv")
    for command in (
        "train d.csv",
        "evaluate d.sortal d.csv",
        "predict d.sortal d.csv --format table",
    ):
        out = run(*command.split()).out
        assert "\x1b" not in out
        assert r"\x1b[31m[red]" in out


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train missing.csv", "missing.csv"),
        ("train one.csv", "one.csv: Every document has the label 'a'"),
        ("train one.csv -o one.csv", "would overwrite an input"),
        ("train one.csv -o nowhere/m", "no folder nowhere"),
        ("train missing.csv --method svm --alpha 1", "no use for alpha"),
        ("train one.csv --ngrams two", "--ngrams must be"),
        ("train one.csv --colour", "No such option"),
        ("predict one.csv", "not a Sortal model"),
        ("predict {model} -o {model} --format csv", "would overwrite an input"),
        ("predict {model} -o out.pdf", "Add --format"),
        ("predict {model}", "Standard input, line 2, is not UTF-8"),
        ("evaluate {model}", "Missing argument"),
    ],
)
def test_a_mistake_is_a_line_or_two(run, model, command, message):
    Path("one.csv").write_text("text,label\nx y,a\nz w,a\n")
    outcome = run(*command.format(model=model).split(), stdin=b"fine\ncaf\xe9\n")
    assert outcome.status == 2
    assert message in outcome.err
    assert len(outcome.err.splitlines()) <= 2


def test_terms(run, tickets_path):
    ranked = run("terms", tickets_path, "--for-label", "cancellation", "--top", "3", "--json").json
    assert len(ranked) == 3
    assert ranked[0]["term"] == "cancel"
    table = run("terms", tickets_path, "--select", "information-gain", "--ngrams", "2").out
    assert ["cancel", "cancellation"] in [line.split()[::3] for line in table.splitlines()]


def test_info_prints_rules_and_queries(run, tickets_path, model):
    assert run("train", tickets_path, "--method", "ripper", "--no-tune").status == 0
    classifier = sortal.load("tickets.sortal")
    assert run("info", "tickets.sortal", "--only-rules").out == f"{classifier.learned_rules()}\n"
    assert str(classifier.learned_rules()) in run("info", "tickets.sortal").out
    query = run("info", "tickets.sortal", "--queries", "--for-label", "cancellation").out
    assert query.strip() == classifier.queries()["cancellation"]
    assert "Rule: cancel" in run("explain", "tickets.sortal", "please cancel").out
    assert run("info", model, "--only-rules").status == 2


def test_knn_names_neighbours_by_the_files_ids(run, tickets_path, tickets):
    run("train", tickets_path, "--method", "knn", "--no-tune", "--k", "3")
    assert f"Like {tickets.ids[7]} (1.00" in run("explain", "tickets.sortal", tickets.texts[7]).out


def test_a_workbooks_numbers_and_dates_stay_such(run, model):
    frame = pl.DataFrame(
        {
            "text": ["late", "refund"],
            "code": ["007", "8"],
            "sum": [1.5, 0],
            "n": [1, 2],
            "at": [datetime(2020, 1, 2)] * 2,
        }
    )
    frame.write_excel("in.xlsx")
    assert run("predict", model, "in.xlsx", "-o", "out.xlsx").status == 0
    assert (
        pl.read_excel("out.xlsx").select(frame.columns).cast({"at": pl.Datetime}).rows()
        == frame.rows()
    )


def test_a_model_never_replaces_a_data_file(run, tickets_path):
    Path("other.csv").write_text("precious")
    assert "in place of a data file" in run("train", tickets_path, "-o", "other.csv").err


def test_errors_name_options_as_they_are_typed(run, tickets_path):
    assert "--max-size must be" in run("train", tickets_path, "--max-size", "a_lot").err
    assert "'a_lot'" in run("train", tickets_path, "--max-size", "a_lot").err


@pytest.mark.parametrize("command", ["predict", "pick"])
def test_json_beside_another_format_is_refused(run, model, tickets_path, command):
    outcome = run(command, model, tickets_path, "--json", "--format", "csv")
    assert (outcome.status, outcome.out) == (2, "")
    assert "--json or --format" in outcome.err
