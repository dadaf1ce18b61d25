"""Files of every released format open whole, and answer as they did."""

import json
import shutil

import pytest

import sortal
from sortal.base import container
from sortal.learners.registry import SCORERS
from tests.stored.cases import HOME, MAKERS, answers, load

FILES = sorted(path for path in HOME.glob("format-*/*") if path.suffix != ".json")


@pytest.mark.parametrize("stored", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_it_answers_as_it_did(stored, tmp_path):
    expected = json.loads(stored.with_suffix(".json").read_text())
    path = tmp_path / stored.name
    shutil.copy(stored, path)  # which a migration may change
    for _ in range(2):
        exact, figures = answers(path)
        assert exact == expected["exact"]
        assert figures == pytest.approx(expected["figures"], rel=1e-4, abs=1e-6)
        if opened := {".sortal": load, ".index": sortal.SearchIndex.load}.get(path.suffix):
            opened(path).save(path)


def test_a_stored_model_goes_on_learning():
    for folder in HOME.glob("format-*"):
        model = sortal.load(folder / "auto.sortal").learn(
            ["zebra crossing", "a zebra crossing"], ["roads"] * 2
        )
        assert model.categorize("zebra crossing").labels == ["roads"]


def test_the_present_format_has_a_file_of_each_kind():
    present = [path for path in FILES if path.parent.name == f"format-{container.FORMAT}"]
    assert {path.name for path in present} == MAKERS.keys()
    models = (
        container.read(path, lambda opened: opened) for path in present if path.suffix == ".sortal"
    )
    assert {model.description["scorer"]["kind"] for model in models} == SCORERS.keys()
