"""No state of the folders that keep compiled kernels stops a job or changes its answer."""

import shutil
from pathlib import Path

import pytest

import sortal

TEXT = b"where is my parcel\n"


@pytest.fixture
def predict(start, run, model):
    """Start a job, and give a function that checks its answer and gives what else it said."""

    def predict(path=model, **options):
        job = start("predict", path, **options)
        job.stdin.write(TEXT)
        job.stdin.flush()

        def finish():
            out, err = job.communicate()
            assert (job.returncode, out.decode()) == (0, run("predict", path, stdin=TEXT).out), err
            return err.decode()

        return finish

    return predict


def test_first_runs_at_once_and_then_a_damaged_cache(predict, model, tickets, tmp_path):
    # Its weights are of another type, so the same kernel is compiled for two signatures.
    plain = tmp_path / "plain.sortal"
    sortal.Classifier("multinomial-nb", tune=False).fit(tickets.texts, tickets.labels).save(plain)
    cache = tmp_path / "cache"
    jobs = [predict(path, NUMBA_CACHE_DIR=cache) for path in (model, plain, model)]
    assert max(finish().count("compiling") for finish in jobs) == 1
    assert [predict(path, NUMBA_CACHE_DIR=cache)() for path in (model, plain)] == ["", ""]
    for path in cache.glob("*/linear.*"):
        path.write_bytes(path.read_bytes()[:-100])
    assert "compiling" in predict(NUMBA_CACHE_DIR=cache)()
    assert predict(NUMBA_CACHE_DIR=cache)() == ""


def test_a_full_disk(predict, tmp_path):
    assert "compiling" in predict(room=100, NUMBA_CACHE_DIR=tmp_path / "cache")()
    assert not list(tmp_path.glob("cache/*/*"))


def test_a_read_only_install(predict, tmp_path, write):
    install = tmp_path / "install" / "sortal"
    shutil.copytree(Path(sortal.__file__).parent, install, ignore=lambda *_: ["__pycache__"])
    # Modes would not stop the superuser, but nobody can make a folder where a file is.
    for folder in [install, *install.glob("**/")]:
        (folder / "__pycache__").touch()

    def with_home(home):
        return predict(
            PYTHONPATH=install.parent, NUMBA_CACHE_DIR="", HOME=home, XDG_CACHE_HOME=home
        )

    homeless, housed = with_home(write("file", "")), with_home(tmp_path / "home")
    assert "Set NUMBA_CACHE_DIR" in homeless()
    assert "only once" in housed()
    assert with_home(tmp_path / "home")() == ""
