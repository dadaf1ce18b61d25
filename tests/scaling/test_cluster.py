"""A real scheduler and two worker processes, on loopback."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import psutil
import pytest
from distributed import Client

import sortal
from sortal import Classifier, InputError
from sortal.classifier.budget import Budget
from sortal.cluster.workers import _local_cluster


@pytest.fixture(scope="module")
def client():
    with _local_cluster(2) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def shards(topics, tmp_path):
    """One for each label."""
    texts, labels = topics(2400, 4, confusion=0.3)
    (tmp_path / "shards").mkdir()
    for (label,), own in pl.DataFrame({"text": texts, "label": labels}).group_by("label"):
        own.write_parquet(tmp_path / "shards" / f"{label}.parquet")
    return tmp_path / "shards"


def test_nothing_listens_beyond_loopback(client):
    processes = map(psutil.Process, [os.getpid(), *client.run(os.getpid).values()])
    listening = [c for p in processes for c in p.net_connections() if c.status == "LISTEN"]
    assert {own.laddr.ip for own in listening} == {"127.0.0.1"}


@pytest.mark.parametrize("tune", [False, True])
@pytest.mark.parametrize("method", ["multinomial-nb", "rocchio"])
def test_counting_methods_equal_one_machine(client, shards, method, tune):
    one, many = (Classifier(method, tune=tune, cluster=c).fit_files(shards) for c in (None, client))
    texts = sortal.read(shards).texts
    np.testing.assert_allclose(many.predict_proba(texts), one.predict_proba(texts), atol=1e-4)


def test_the_default_is_as_good_with_a_label_a_shard(client, shards, topics, monkeypatch):
    monkeypatch.setattr(Budget, "sample_share", lambda *_: 0.5)
    monkeypatch.setattr(Budget, "parts", lambda *_: 4)
    test = topics(4000, 4, confusion=0.3, seed=1)
    one, many = (Classifier(cluster=c).fit_files(shards) for c in (None, client))
    assert many.score(*test) == pytest.approx(one.score(*test), abs=0.015)
    assert many.estimate_.accuracy == pytest.approx(many.score(*test), abs=0.04)


def test_the_commands_agree_with_one_machine(client, shards, tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "sortal", *arguments]
        return subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE).stdout

    cluster = "--cluster", client.scheduler.address
    run("train", "shards/*.parquet", "-o", "m", "--no-tune", *cluster)
    for command in (["predict", "m", "shards"], ["evaluate", "m", "shards", "--json"]):
        assert run(*command, *cluster) == run(*command)
    run("predict", "m", "shards", "-o", "out.csv", "--keep", "label001", *cluster)
    assert (tmp_path / "out.csv").read_bytes() == run(
        "predict", "m", "shards", "--format", "csv", "--keep", "label001"
    )
    assert json.loads(run("info", "m", "--json"))["documents"] == 2400


def test_the_unsure_of_all_workers_are_counted(run, client, shards):
    Classifier(tune=False).fit_files(shards).save("m")
    command = "predict", "m", "shards", "-o", "out.csv", "--min-confidence", 0.6
    said = run(*command, "--cluster", client.scheduler.address).err
    assert 0 < (unsure := pl.read_csv("out.csv")["unsure"].count()) < 2400
    assert f"Wrote 2,400 predictions to out.csv, {unsure:,} unsure." in said


def test_a_workers_complaint_reaches_the_user(client, shards):
    (shards / "z.parquet").write_text("damaged")
    with pytest.raises(InputError, match=r"z\.parquet is not a Parquet file"):
        Classifier(cluster=client).fit_files(shards)


@pytest.mark.parametrize("has_cluster", [False, True])
def test_dask_frames(client, topics, has_cluster):
    texts, labels = topics(600, 3)
    frame = dd.from_pandas(pd.DataFrame({"text": texts, "label": labels}), npartitions=3)
    classifier = Classifier("multinomial-nb", tune=False, cluster=client if has_cluster else None)
    one = Classifier("multinomial-nb", tune=False).fit(texts, labels)
    assert classifier.fit(frame["text"], frame["label"]).model_id == one.model_id
    assert (
        client.compute(classifier.predict(frame["text"])).result().tolist()
        == one.predict(texts).tolist()
    )
    np.testing.assert_allclose(
        classifier.predict_proba(frame["text"]).compute(), one.predict_proba(texts)
    )
    report, own = (
        sortal.evaluate(classifier, frame["text"], frame["label"]),
        sortal.evaluate(one, texts, labels),
    )
    assert report.to_dict() == own.to_dict()
    assert [m.id for m in report.mistakes(3)] == [m.id for m in own.mistakes(3)]


@pytest.mark.parametrize("ids", [None, range(1000, 1300), [f"t{n}" for n in range(300)]])
def test_mistakes_keep_their_ids(client, topics, ids):
    texts, labels = topics(300, 3)
    one = Classifier(tune=False).fit(texts, labels)
    texts[0], labels = "", [*labels[:200], *labels[:199:-1]]

    def named(classifier, *columns, ids):
        return [each.id for each in sortal.evaluate(classifier, *columns, ids=ids).mistakes(300)]

    assert (expected := named(one, texts, labels, ids=ids))
    assert named(one.alone(1).set_params(cluster=client), texts, labels, ids=ids) == expected
    frame = dd.from_pandas(pd.DataFrame({"t": texts, "l": labels, "i": ids}), npartitions=3)
    if not ids:
        assert named(one, frame["t"], frame["l"], ids=None) == expected
    else:
        assert named(one, frame["t"], frame["l"], ids=frame["i"]) == expected
        with pytest.raises(InputError, match="columns of the same frame"):
            named(one, frame["t"], frame["l"], ids=ids)


def test_a_table_for_people_is_refused_before_any_work(client, shards, tmp_path):
    Classifier(tune=False).fit_files(shards).save(tmp_path / "m")
    command = [sys.executable, "-m", "sortal", "predict", "m", "shards", "-o", "out.txt"]
    command += ["--cluster", client.scheduler.address]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "--cluster cannot write the format table" in done.stderr
    assert not list(tmp_path.glob("*out.txt*"))


def with_a_worker_killed(client, job, is_under_way):
    with ThreadPoolExecutor(1) as pool:
        victim, running = min(client.run(os.getpid).values()), pool.submit(job)
        while not running.done() and not is_under_way():
            time.sleep(0.002)
        assert not running.done()
        os.kill(victim, signal.SIGKILL)
        outcome = running.result(120)
    client.wait_for_workers(2)
    return outcome


def test_every_row_comes_once_though_a_worker_is_killed(client, topics, tmp_path):
    texts, labels = topics(500, 3)
    (tmp_path / "in").mkdir()
    for number in range(120):
        rows = {"id": range(500 * number, 500 * number + 500), "text": texts}
        pl.DataFrame(rows).write_parquet(tmp_path / "in" / f"{number}.parquet")
    classifier, out = Classifier(tune=False).fit(texts, labels), tmp_path / "out"
    with_a_worker_killed(
        client,
        lambda: classifier.set_params(cluster=client).predict_files(tmp_path / "in", out),
        lambda: len(list(out.glob("part-*"))) >= 10,
    )
    written = pl.read_parquet(out / "part-*")
    assert written["id"].to_list() == list(range(60_000))
    assert written["predicted_label"].to_list() == classifier.predict(texts).tolist() * 120
    assert not list(out.glob(".*"))


def test_training_gives_the_same_model_though_a_worker_is_killed(client, shards, monkeypatch):
    from sortal.learners.passes import SpreadPasses

    def train():
        return Classifier(tune=False, cluster=client).fit_files(shards).model_id

    rounds, one_round, undisturbed = [], SpreadPasses.__call__, train()
    monkeypatch.setattr(
        SpreadPasses, "__call__", lambda *given: rounds.append(1) or one_round(*given)
    )
    assert with_a_worker_killed(client, train, lambda: len(rounds) > 1) == undisturbed
