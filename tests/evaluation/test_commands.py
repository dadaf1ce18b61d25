import csv
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

import sortal
from sortal.base import extras

HOSTILE = '"><script>alert(1)</script>$x_$'


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [v for name, v in attributes if name.endswith(("src", "href"))]

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def data(topics, tmp_path):
    texts, labels = topics(150, 3, confusion=0.6)
    with (path := tmp_path / "data.csv").open("w", newline="") as file:
        rows = [
            (f"={n}{HOSTILE}", f"{text} {HOSTILE}", label.replace("label000", HOSTILE), n // 3)
            for n, (text, label) in enumerate(zip(texts, labels, strict=True))
        ]
        csv.writer(file).writerows([("id", "text", "label", "thread"), *rows])
    return path


def test_compare_is_what_python_gives(run, data):
    corpus = sortal.read(data, group="thread")
    options = {"groups": corpus.groups, "holdout": 0.3, "repeats": 4, "tune": False, "k": 3}
    expected = sortal.compare(corpus.texts, corpus.labels, "svm,knn", **options)
    command = ["compare", data, "--methods", "svm,knn", "--group", "thread", "--no-tune", "--k", 3]
    command += ["--holdout", 0.3, "--repeats", 4]
    assert {
        m["method"]: m["scores"] for m in run(*command, "--json").json["methods"]
    } == expected.scores
    shown = run(*command).out
    assert "30% held out on 150 documents, repeated 4 times" in shown
    assert "(commonest label)" in shown


def test_a_test_file_that_overlaps_is_warned_of(run, data, model, tickets_path):
    assert "holds 150 texts of the 150" in run("compare", data, "--test", data, "--no-tune").err
    outcome = run(
        "evaluate", model, tickets_path, "--training", tickets_path, "--precision-at", 2, "--json"
    )
    assert "holds 420 texts" in outcome.err
    assert (outcome.json["overlap"]["documents"], list(outcome.json["precision_at"])) == (
        420,
        ["2"],
    )


@pytest.mark.parametrize(
    ("command", "plots"),
    [("evaluate", 3), ("compare --methods svm,knn --folds 3", 4), ("curve --folds 2", 4)],
)
def test_a_report_is_self_contained_and_users_text_stays_text(run, data, tmp_path, command, plots):
    run("train", data, "-o", "m.sortal", "--features-kept", 3)
    name, *options = command.split()
    outcome = run(name, *["m.sortal"] * (name == "evaluate"), data, *options, "--report", "r.html")
    assert outcome.status == 0
    page = Page((tmp_path / "r.html").read_text(encoding="utf-8"))
    assert (page.tags.count("svg"), page.tags.count("li")) == (plots, 20)
    assert "script" not in page.tags
    assert HOSTILE in page.text
    assert all(link.startswith("#") for link in page.links)


def test_a_report_of_many_labels_and_of_no_mistakes(topics, tmp_path):
    train, test = (topics(600, 120, True, seed=seed) for seed in (0, 1))
    classifier = sortal.Classifier("svm", tune=False).fit(*train)
    sortal.evaluate(classifier, *test).save_report(path := tmp_path / "r.html")
    assert "the 100 labels most often confused" in path.read_text(encoding="utf-8")
    perfect = sortal.Classifier().fit(["red", "blue"], [1, 2])
    sortal.evaluate(perfect, ["red"], [1]).save_report(path)
    assert "There are none to show" in path.read_text(encoding="utf-8")


def test_a_curve_is_a_table_and_a_picture(run, data, tmp_path):
    command = "curve", data, "--methods", "svm,rocchio", "--no-tune", "--shares", "0.2,0.5"
    points = run(*command, "-o", "c.svg", "--json").json["points"]
    assert [point["documents"] for point in points] == [27, 68, 135] * 2
    assert {"svm", "rocchio", "135"} <= set(
        ElementTree.parse(tmp_path / "c.svg").getroot().itertext()
    )
    assert "from 68 to 135 documents" in run(*command, "-o", "c.PNG").out
    assert (tmp_path / "c.PNG").read_bytes().startswith(b"\x89PNG")


def test_audit_prints_and_writes(run, data, tmp_path):
    assert "Labels that may be wrong" in run("audit", data, "-o", "a.csv", "--top", 3).out
    written = (tmp_path / "a.csv").read_text(encoding="utf-8")
    assert written == run("audit", data, "--format", "csv", "--top", 3).out
    findings = run("audit", data, "--json", "--top", 3).json["findings"]
    ids = [row["id"] for row in csv.DictReader(written.splitlines())]
    assert ids == [f"'{row['id']}" for row in findings] != []


def test_results_are_frames_and_show_in_a_notebook(data):
    corpus = sortal.read(data)
    given = corpus.texts, corpus.labels
    classifier, methods = sortal.Classifier().fit(*given), {HOSTILE: sortal.Classifier(tune=False)}
    for result, column in (
        (classifier.estimate_, "f1"),
        (sortal.evaluate(classifier, *given), "break_even"),
        (sortal.compare(*given, methods), "p_value"),
        (sortal.curve(*given, methods), "documents"),
        (sortal.audit(*given), "suggested"),
    ):
        assert len(result.to_frame()[column]) == len(result.to_pandas()[column]) > 0
        page = Page(result._repr_html_())
        assert ("table" in page.tags, "script" in page.tags) == (True, False)
        assert HOSTILE in page.text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("compare --report data.csv", "must end in .html"),
        ("compare --report no/r.html", "--report no/r.html: there is no folder"),
        ("compare --group queue", "no column 'queue'"),
        ("curve -o c.gif", "must end in .png or .svg"),
        ("curve --shares half", "--shares must be such as"),
        ("audit -o data.csv", "would overwrite an input"),
        ("audit --format csv --json", "not both"),
    ],
)
def test_mistakes(run, data, arguments, message):
    name, *options = arguments.split()
    outcome = run(name, data, *options)
    assert (outcome.status, message in outcome.err) == (2, True)


def test_a_missing_extra_is_one_line_before_any_work(run, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    (line,) = run("compare", "absent.csv", "--report", "r.html").err.splitlines()
    assert "pip install '.[report]'" in line


def test_an_audit_never_replaces_its_label_map(run, write, tickets_path):
    label_map = write("map.csv", written := "old,new\nbilling,money\n")
    done = run("audit", tickets_path, "--no-tune", "--label-map", "map.csv", "-o", "map.csv")
    assert "would overwrite an input" in done.err
    assert label_map.read_text() == written


def test_audit_reads_labels_as_the_label_map_spells_them(run, write, topics):
    texts, _ = topics(60, 2)
    rows = (f"{text},{label}\n" for text, label in zip(texts, ["US", "us"] * 30, strict=True))
    data = write("t.csv", "text,label\n" + "".join(rows))
    outcome = run("audit", data, "--rename", "US=country", "--rename", "us=pronoun", "--json")
    assert outcome.status == 0, outcome.err
    assert "Read the label" not in outcome.err
