"""Whatever stops a write, the old file or the new one is left, whole."""

import os
import shutil
import signal

import pytest

import sortal

# The process says when half of the file has reached the disk, and then waits.
STOP_HALF_WAY = """
import os, time
def fsync(descriptor):
    os.ftruncate(descriptor, os.fstat(descriptor).st_size // 2)
    print(flush=True)
    time.sleep(60)
os.fsync = fsync
"""


@pytest.fixture
def old(model, tmp_path):
    (tmp_path / "out").mkdir()
    return shutil.copy(model, tmp_path / "out" / "m.sortal")


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_kill_during_a_save(start, run, old, model, tickets_path, blow):
    command = "train", tickets_path, "-o", old, "--seed", 1
    job = start(*command, before=STOP_HALF_WAY)
    assert job.stdout.readline() == b"\n"
    job.send_signal(blow)
    assert (job.wait(10), job.stderr.read()) in [(-blow, b""), (128 + blow, b"")]
    assert old.read_bytes() == model.read_bytes()
    assert blow == signal.SIGKILL or list(old.parent.iterdir()) == [old]
    assert run(*command).status == 0
    assert sortal.load(old).seed == 1


@pytest.mark.parametrize("ending", [".sortal", ".csv", ".jsonl", ".xlsx", ".parquet"])
def test_a_write_that_fails_part_way(start, old, model, tickets_path, ending):
    old = old.rename(old.with_suffix(ending))
    command = ("train",) if ending == ".sortal" else ("predict", model)
    job = start(*command, tickets_path, "-o", old, room=4096)
    (error,) = job.communicate()[1].decode().splitlines()
    assert (job.returncode, error.startswith(f"Error: Cannot write {old}")) == (2, True)
    assert old.read_bytes() == model.read_bytes()
    assert list(old.parent.iterdir()) == [old]


def test_saves_at_once_leave_one_whole_model(start, old, tickets_path):
    jobs = [start("train", tickets_path, "-o", old, "--seed", seed) for seed in (1, 2, 3)]
    while any(job.poll() is None for job in jobs):
        assert sortal.load(old).seed in (0, 1, 2, 3)
    assert [job.returncode for job in jobs] == [0, 0, 0]
    assert sortal.load(old).seed
    assert list(old.parent.iterdir()) == [old]


def test_a_read_only_model_is_not_replaced(old, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # a mode would not stop the superuser
    with pytest.raises(sortal.SortalError, match="read-only"):
        sortal.load(old).save(old)


def test_an_input_is_never_the_output(run, old, write, tickets_path):
    data = write("a.csv", tickets_path.read_bytes())
    (link := data.with_name("link.csv")).symlink_to(data)
    for command in (("train", data, "-o", link), ("predict", old, data, "-o", data)):
        assert "would overwrite an input" in run(*command).err
    assert "would overwrite" in run("predict", old, data, "--format", "csv", "-o", old).err
    assert data.read_bytes() == tickets_path.read_bytes()


def test_learning_at_once_loses_no_update(start, old, write):
    slow = """
import time, sortal
learn = sortal.Classifier.learn
sortal.Classifier.learn = lambda *given, **named: time.sleep(0.5) or learn(*given, **named)
"""
    files = [
        write(f"{name}.csv", f"text,label\nabout {name},{name}\n")
        for name in ("tax", "law", "pets")
    ]
    jobs = [start("learn", old, data, before=slow) for data in files]
    assert [job.wait(120) for job in jobs] == [0, 0, 0]
    assert {"tax", "law", "pets"} < set(sortal.load(old).classes_)
