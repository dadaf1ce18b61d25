"""Globs and folders of shards, read and labelled."""

import bz2
import gzip
import json
import lzma
from importlib import import_module

import polars as pl
import pytest

import sortal
from sortal import Classifier, InputError, OptionError
from sortal.corpus.formats.text_file import _ZSTANDARD

PACKERS = {".gz": gzip, ".bz2": bz2, ".xz": lzma, ".zst": import_module(_ZSTANDARD)}


@pytest.fixture
def frame(topics):
    texts, labels = topics(240, 3)
    return pl.DataFrame({"text": texts, "label": labels})


@pytest.fixture
def classifier(frame):
    return Classifier(tune=False).fit(frame["text"], frame["label"])


@pytest.fixture
def shards(frame, tmp_path):
    """Twelve, so that 10 must come after 2, in every form."""
    (folder := tmp_path / "shards").mkdir()
    for number, own in enumerate(frame.iter_slices(20)):
        if number % 3 == 0:
            own.write_parquet(folder / f"part-{number}.parquet")
            continue
        own = own.select(Label="label", TEXT="text") if number == 4 else own
        ending, text = (
            (".csv", own.write_csv()) if number % 3 == 1 else (".jsonl", own.write_ndjson())
        )
        packing = list(PACKERS)[number % 4]
        (folder / f"part-{number}{ending}{packing}").write_bytes(
            PACKERS[packing].compress(text.encode())
        )
    (folder / "part-12.csv").write_text("text,label\n")
    (folder / "_SUCCESS").touch()
    (folder / "README.md").write_text("About")
    return folder


@pytest.mark.parametrize("form", ["{}", "{}/part-*", "file://{}", "file://{}/part-*"])
def test_shards_read_as_one_file(shards, frame, form):
    corpus = sortal.read(form.format(shards))
    assert (corpus.texts, corpus.labels) == (frame["text"].to_list(), frame["label"].to_list())
    assert corpus.ids == list(range(240))


def test_folders_named_for_a_column_give_it(frame, tmp_path):
    for (label,), own in frame.group_by("label"):
        (tmp_path / f"label={label}").mkdir()
        own.drop("label").write_parquet(tmp_path / f"label={label}" / "0.parquet")
    corpus = sortal.read(tmp_path)
    assert sorted(zip(corpus.texts, corpus.labels, strict=True)) == sorted(frame.rows())


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("part-13.csv", b"body,label\na b,x\n", "part-13.csv has no column 'text'"),
        ("part-13.csv.zst", b"not packed at all", "Cannot read .*part-13"),
        ("part-13.csv.xz", b"not packed at all", "Cannot read .*part-13"),
    ],
)
def test_a_bad_shard_is_named_and_leaves_no_output(shards, classifier, name, content, message):
    (shards / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        sortal.read(shards)
    with pytest.raises(InputError, match=message):
        classifier.predict_files(shards, shards.parent / "out.parquet")
    assert not (shards.parent / "out.parquet").exists()


def test_training_and_test_sets_are_not_mixed(frame, tmp_path):
    for name in ("train-00000", "test-00000"):
        frame.write_parquet(tmp_path / f"{name}.parquet")
    with pytest.raises(InputError, match="both training and test"):
        sortal.read(tmp_path)
    with pytest.raises(InputError, match="No file matches"):
        sortal.read(tmp_path / "*.csv")


@pytest.mark.parametrize("output", ["out.parquet", "out/", "file://{}/out/"])
def test_kept_rows_come_in_order(shards, frame, classifier, tmp_path, monkeypatch, output):
    monkeypatch.chdir(tmp_path)
    wanted = frame.filter(pl.Series(classifier.predict(frame["text"]) == "label001"))
    count = classifier.predict_files(shards, output.format(tmp_path), keep="Label001")
    written = pl.read_parquet(output if output.endswith("t") else "out/part-*")
    assert (count, written.select("text", "label").rows()) == (len(wanted), wanted.rows())
    with pytest.raises(OptionError, match="Cannot keep 'other'"):
        classifier.predict_files(shards, output.format(tmp_path), keep="other")


def test_keeping_none_is_no_filter(shards, classifier, tmp_path):
    assert classifier.predict_files(shards, tmp_path / "out.csv", keep=None) == 240


def test_only_the_same_job_resumes(shards, frame, classifier, tmp_path):
    out = tmp_path / "out"
    assert classifier.predict_files(shards, out, format="jsonl") == 240
    (out / "part-00005.jsonl").unlink()
    assert classifier.predict_files(shards, out, format="jsonl") == 20
    lines = [line for part in sorted(out.glob("part-*")) for line in part.read_text().splitlines()]
    assert [json.loads(line)["id"] for line in lines] == list(range(240))
    frame[:5].write_parquet(shards / "part-0.parquet")
    assert classifier.predict_files(shards, out, format="jsonl") == 225


def test_output_never_takes_the_place_of_other_files(shards, classifier, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "part-00000.parquet").write_text("precious")
    for output in (tmp_path / "mine", shards, shards / "out.csv", shards / "part-0.parquet"):
        with pytest.raises(OptionError):
            classifier.predict_files(shards, output)
    for data, output in (
        (f"file://{shards}", f"{shards}/"),
        (shards / "part-0.parquet", f"file://{shards}/part-0.parquet"),
        (shards / "*.parquet", shards / "new.parquet"),
    ):
        with pytest.raises(OptionError):
            classifier.predict_files(data, output)


def test_a_mistaken_option_leaves_earlier_output(shards, classifier, tmp_path):
    classifier.predict_files(shards, tmp_path / "out")
    with pytest.raises(InputError, match="nope"):
        classifier.predict_files(shards, tmp_path / "out", id="nope")
    assert len(list((tmp_path / "out").glob("part-*"))) == 12


def test_a_shard_may_lack_a_column_that_is_not_used(classifier, tmp_path):
    (tmp_path / "a.csv").write_text("text,note\none two,x\n")
    (tmp_path / "b.csv").write_text("text\nthree four\n")
    for name in "ab":
        (tmp_path / f"{name}.csv.md5").write_text("0123")
    classifier.predict_files(tmp_path, output := tmp_path.with_suffix(".parquet"))
    assert pl.read_parquet(output)["note"].to_list() == ["x", None]


def test_a_folder_far_above_the_data_gives_no_column(write):
    for label in ("ham", "spam"):
        path = write(f"id=7/data/year=2024/label={label}/0/a.csv", "text\nhello\n")
    corpus = sortal.read(path.absolute().parents[2])
    assert (corpus.frame.columns, corpus.ids) == (["text", "year", "label"], [0, 1])
