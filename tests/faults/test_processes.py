"""What only a real process can show: its imports, its signals, its threads and its forks."""

import json
import multiprocessing
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import polars as pl
import pyarrow as pa
import pytest

import sortal


def test_only_what_is_needed_is_imported(start, model, tickets_path, tmp_path):
    def imports(*arguments):
        job = start(*arguments, PYTHONPROFILEIMPORTTIME=1)
        lines = job.communicate(b"text")[1].decode().splitlines()
        assert job.returncode == 0
        return {line.rpartition("|")[2].strip() for line in lines}

    assert not {"numpy", "numba", "polars"} & imports("--help")
    assert {"numba", "polars", "sklearn"} & imports("predict", model) == {"numba"}
    assert not {"sklearn", "pandas"} & imports("train", tickets_path, "-o", tmp_path / "m")


def test_predict_answers_as_lines_arrive_and_ends_quietly_on_interrupt(start, model):
    job = start("predict", model)
    for number in range(2):
        job.stdin.write(b"where is my parcel\n")
        job.stdin.flush()
        assert json.loads(job.stdout.readline())["id"] == number
    job.send_signal(signal.SIGINT)
    assert (job.wait(10), job.stderr.read()) == (130, b"")


def test_an_interrupt_does_not_wait_for_a_kernel(start, tickets_path, tmp_path):
    endless = """
import numba, numpy, sortal.classifier.training as training
@numba.njit("void(float64[:])", nogil=True)
def spin(cell):
    while cell[0] < 2:
        cell[0] = numpy.random.random()
training.train = lambda *_: print(flush=True) or spin(numpy.zeros(1))
"""
    job = start("train", tickets_path, "-o", tmp_path / "m", before=endless)
    job.stdout.readline()
    time.sleep(0.1)
    job.send_signal(signal.SIGINT)
    assert (job.wait(10), job.stderr.read()) == (130, b"")


def test_a_closed_pipe_ends_quietly(start, model, write):
    job = start("predict", model, write("many.txt", "where is my parcel\n" * 50_000))
    job.stdout.readline()
    job.stdout.close()
    assert (job.wait(30), job.stderr.read()) == (-signal.SIGPIPE, b"")


@pytest.mark.filterwarnings("ignore:.*fork")
def test_one_model_serves_many_threads_and_forks_made_meanwhile(model, tickets):
    classifier, texts, done = sortal.load(model), tickets.texts * 20, Event()
    expected = classifier.predict_proba(texts)
    first = classifier.categorize(texts[0]).scores

    def answer(column):
        assert (classifier.predict_proba(column) == expected).all()
        assert classifier.categorize(texts[0]).scores == first

    def keep_answering(column):
        while not done.is_set():
            answer(column)

    with ThreadPoolExecutor(4) as pool:
        busy = [pool.submit(keep_answering, column) for column in [texts, pl.Series(texts)] * 2]
        children = [
            multiprocessing.get_context("fork").Process(target=answer, args=[column], daemon=True)
            for column in [texts, pl.Series(texts), pa.table({"text": texts})] * 2
        ]
        for child in children:
            child.start()
        for child in children:
            child.join(10)
            child.kill()
        done.set()
    assert [job.exception() for job in busy] == [None] * 4
    assert [child.exitcode for child in children] == [0] * 6


@pytest.mark.filterwarnings("ignore:.*fork")
def test_reading_after_a_fork_is_refused_and_does_not_hang(tickets_path):
    sortal.read(tickets_path)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        reading = pool.apply_async(sortal.read, [tickets_path])
        with pytest.raises(sortal.SortalError, match="spawn"):
            reading.get(10)
