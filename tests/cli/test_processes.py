"""What only a real process can show."""

import json
import os
import signal
import subprocess
import sys
from subprocess import PIPE

import pytest

SORTAL = [sys.executable, "-m", "sortal"]


def imports(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "sortal", *map(str, arguments)]
    done = subprocess.run(command, input="text", capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_only_what_is_needed_is_imported(model, tickets_path, tmp_path):
    assert not {"numpy", "numba", "polars"} & imports("--help")
    assert {"numba", "polars", "sklearn"} & imports("predict", model) == {"numba"}
    assert not {"sklearn", "pandas"} & imports("train", tickets_path, "-o", tmp_path / "m")


def test_only_the_first_run_says_that_it_compiles(model, tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (
        subprocess.run(
            [*SORTAL, "predict", model], input=b"x", env=environment, capture_output=True
        )
        for _ in range(2)
    )
    assert first.stderr.count(b"compiling") == 1
    assert (second.stderr, second.stdout) == (b"", first.stdout)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_predict_answers_as_lines_arrive_and_ends_quietly_on_interrupt(model):
    with subprocess.Popen([*SORTAL, "predict", model], stdin=PIPE, stdout=PIPE, stderr=PIPE) as job:
        for number in range(2):
            job.stdin.write(b"where is my parcel\n")
            job.stdin.flush()
            assert json.loads(job.stdout.readline())["id"] == number
        job.send_signal(signal.SIGINT)
        assert job.wait(10) == 130
        assert b"Traceback" not in job.stderr.read()


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_closed_pipe_ends_quietly(model, tmp_path):
    (tmp_path / "many.txt").write_text("where is my parcel\n" * 50_000)
    command = [*SORTAL, "predict", model, tmp_path / "many.txt"]
    with subprocess.Popen(command, stdout=PIPE, stderr=PIPE) as job:
        job.stdout.readline()
        job.stdout.close()
        assert job.wait(30) == -signal.SIGPIPE
        assert job.stderr.read() == b""
