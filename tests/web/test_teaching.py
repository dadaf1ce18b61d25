"""Which candidate follows from which data, and when it may be published."""

import json

import polars as pl
import pytest

from sortal import Classifier, load
from sortal.classifier.roll import RollCall
from sortal.corpus.documents import as_documents
from sortal.web.workbench.pool import read_partly

READING = dict.fromkeys(("text", "label", "id", "sheet", "encoding"))


def publish(server, force=False):
    return server(
        "/workbench/publish", {"candidate": server.trained()["candidate"], "force": force}
    ).json


def decide(server, labels):
    for row, own in labels.items():
        assert server("/workbench/decide", {"document": row, "labels": own}).status == 200


@pytest.mark.parametrize(
    ("content", "labels"),
    [
        ("text,label\na b,x\nc d,\n", ["x", None]),
        ("text,label\na b,\nc d,\n", None),
        ("text,channel\na b,mail\nc d,mail\n", None),
        ("id,text\n1,a b\n2,c d\n", None),
    ],
)
def test_data_with_some_labels_or_none(write, content, labels):
    corpus = read_partly(write("t.csv", content), None, READING)
    assert (corpus.texts, corpus.labels) == (["a b", "c d"], labels)


@pytest.mark.parametrize("options", [{}, {"min_df": 3}, {"method": "tree", "tune": False}])
def test_a_model_shows_which_documents_it_has_learned(topics, options):
    texts, labels = topics(600, 3)
    model = Classifier(**options).fit(texts[:400], labels[:400]).model
    call = RollCall(model, as_documents(texts[100:]), 1)
    assert call.labels == [(label,) for label in labels[100:400]] + [None] * 200
    assert call.absent == 100


def write_rows(path, texts, labels):
    pl.DataFrame({"text": texts, "queue": labels}).write_csv(path)


def test_a_file_that_has_grown_is_learned_once(serve, topics, tmp_path):
    texts, labels = topics(400, 3, confusion=0.4)
    Classifier().fit(texts[:360], labels[:360]).save(tmp_path / "m")
    write_rows(tmp_path / "t.csv", texts, labels)
    server = serve("m", "--data", "t.csv", "--label", "queue")
    state, honest = server.trained(), Classifier().fit(texts, labels).estimate_.accuracy
    assert (state["differs"], state["figures"]["documents"]) == (True, 400)
    assert state["figures"]["micro_f1"] == pytest.approx(honest, abs=0.05)
    publish(server, force=True)
    assert server("/v1/model").json["documents"] == 400


def test_a_label_that_is_undone_after_publishing_is_unlearned(serve, topics, tmp_path):
    Classifier().fit(*topics(300, 3)).save(tmp_path / "m")
    (tmp_path / "t.txt").write_text("zebra crossing\nother words")
    server = serve("m", "--data", "t.txt")
    assert server("/workbench/decide", {"document": 0, "key": 1, "labels": ["x"]}).status == 409
    decision = server("/workbench/decide", {"document": 0, "labels": ["oops"]}).json
    publish(server, force=True)
    assert server.labels("zebra crossing") == ["oops"]
    server("/workbench/undo", decision)
    assert server.trained()["differs"]
    publish(server, force=True)
    assert "oops" not in server("/v1/model").json["labels"]


def test_publishing_says_what_a_model_that_cannot_learn_would_lose(serve, topics, tmp_path):
    Classifier("tree", tune=False).fit(*topics(250, 3)).save(tmp_path / "m")
    write_rows(tmp_path / "t.csv", *topics(90, 3, seed=1))
    server = serve("m", "--data", "t.csv", "--label", "queue")
    assert "knows 250 documents" in publish(server)["unchecked"]


def test_a_rule_can_be_tried_without_data(shared_server):
    shared_server.trained()
    assert shared_server("/workbench/preview", {"text": "billing: refund"}).status == 200


def test_a_candidate_that_is_worse_is_not_published(serve, topics, tmp_path):
    texts, labels = topics(300, 3, confusion=0.1)
    labels[0] = "label001"
    pl.DataFrame({"text": texts, "label": labels}).write_csv(tmp_path / "t.csv")
    Classifier().fit(texts, labels).save(tmp_path / "m")
    server, before = serve("m", "--data", "t.csv"), (tmp_path / "m").read_bytes()
    assert not server.trained()["differs"]
    assert server("/workbench/queue?only=suspects").json["items"][0]["row"] == 0

    server("/workbench/rules", {"text": "label002: t0w1"})
    refused = publish(server)
    assert (refused["published"], (tmp_path / "m").read_bytes()) == (False, before)
    assert refused["check"]["regressions"][0].startswith("Accuracy falls")
    assert server("/workbench/publish", {"candidate": "stale"}).status == 409

    server("/workbench/rules", {"text": "urgent: asap"})
    decide(server, {0: ["label000"]})
    assert publish(server)["published"]
    assert (server.labels("asap"), (tmp_path / "m.previous").read_bytes()) == (["urgent"], before)
    assert not server.trained()["differs"]


def test_a_model_of_other_documents_keeps_what_it_knows(serve, topics, tmp_path):
    Classifier().fit(*topics(300, 3, multilabel=True)).save(tmp_path / "m")
    texts, labels = topics(100, 4, multilabel=True, seed=1)
    (tmp_path / "t.txt").write_text("\n".join(texts))
    server = serve("m", "--data", "t.txt")
    decide(server, {3: labels[3]})
    assert "needs 60 labelled documents" in publish(server)["unchecked"]
    decide(server, dict(enumerate(labels[:80])))
    done = publish(server)
    assert (done["published"], done["check"]["gap"] > 0.05) == (True, True)
    assert server("/v1/model").json["documents"] == 380
    assert server.trained()["candidate"] == server("/health").json["model_id"]  # not learned twice
    assert server.trained()["figures"]["documents"] == 80
    assert server.labels("t3w1 t3w1 t3w2") == ["label003"]


def test_validation_data_is_the_judge_where_there_is_some(serve, tickets_path):
    server = serve("m", "--validation", tickets_path)
    server("/v1/feedback", {"text": "zebra crossing", "labels": ["bug"]})
    done = publish(server)
    assert (done["published"], done["check"]["documents"]) == (True, 420)
    assert server.labels("zebra crossing") == ["bug"]


def test_an_upload_comes_back_with_the_readers_notes(shared_server):
    reply = shared_server(
        "/workbench/file?name=t.csv&model=served", "März\n\nid,text\n1,Late\n".encode()
    )
    assert json.loads(reply.headers["x-notes"]) == ["Took row 3 as the header."]


@pytest.mark.parametrize("published", [False, True])
def test_rules_taken_out_of_the_model_stay_out(serve, tmp_path, published):
    def put(rules):
        (classifier := load(tmp_path / "m").set_policy(rules=rules)).save(tmp_path / "m")
        server.until(lambda: server("/health").json["model_id"] == classifier.model_id)
        return server("/workbench/state").json["rules"].strip()

    server = serve("m")
    server("/workbench/rules", {"text": "billing: zebra"})
    assert server("/workbench/state").json["rules"].strip() == "billing: zebra"
    if published:
        assert publish(server, force=True)["published"]
    else:
        assert put("bug: yak") == "bug: yak"
    assert put(None) == ""
