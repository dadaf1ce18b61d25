import gzip
import json
import os
import subprocess
import sys

import numpy as np
import pytest

from sortal import ModelFileError, SearchIndex
from sortal.base import container
from sortal.search import index_file, sources

MAIL = "From: Ann <ann@example.org>\nTo: bob@example.org\nSubject: {}\n\n{}\n"


@pytest.fixture
def notes(write):
    write("notes/trips/alps.md", "# Passes\nWe took the tandem over the Alps.\nThe gears held.")
    write("notes/bread.txt", "Sourdough wants a wet starter")
    write("notes/page.html", "<title>Gears</title><p>Derailleur gears<script>tandem</script>")
    write("notes/one.eml", MAIL.format("Invoice", "Pay for the tandem"))
    box = (f"From ann Mon Jan  4 10:00:00 2027\n{MAIL.format(s, s)}\n" for s in ("Rye", "Spelt"))
    return write("notes/old.mbox", "".join(box)).parent


def found(run, *arguments):
    return [hit["id"] for hit in run("search", "query", "index", *arguments, "--json").json]


def test_a_folder_of_notes_mail_and_pages(run, notes):
    assert "6 documents: 6 added" in run("search", "index", notes, "-o", "index").out
    assert set(found(run, "tandem")) == {"trips/alps.md", "one.eml"}
    assert found(run, "spelt") == ["old.mbox#2"]
    assert found(run, "from:ann AND subject:invoice") == ["one.eml"]
    assert found(run, "from:bob") == []
    assert found(run, "from:ann@example.org tandem")[0] == "one.eml"
    assert found(run, "title:passes") == ["trips/alps.md"]
    assert found(run, "--like", notes / "page.html") == ["page.html", "trips/alps.md"]
    assert found(run, "gears", "--relevant", "trips/alps.md")[0] == "trips/alps.md"
    assert found(run, "gears", "--irrelevant", "page.html") == ["trips/alps.md"]
    assert (
        "We took the tandem over the Alps. The gears held."
        in run("search", "query", "index", "alps").out
    )


def test_a_refresh_reads_only_what_changed(run, notes, write, monkeypatch):
    index, read, whole_file = notes / "notes.index", [], sources.whole_file
    run("search", "index", notes, "-o", index)
    write("notes/bread.txt", "Sourdough wants a dry starter")
    write("notes/new.txt", "A dry tandem")
    (notes / "page.html").unlink()
    monkeypatch.setattr(sources, "whole_file", lambda s, n: read.append(n) or whole_file(s, n))
    outcome = run("search", "index", notes, "-o", index, "--json")
    assert outcome.json == {"documents": 6, "added": 1, "changed": 1, "removed": 1}
    assert (read, outcome.err) == (["bread.txt", "new.txt"], "")
    fresh = SearchIndex()
    fresh.refresh(notes, ignore=[index])
    for query in ("dry tandem gears", "wet derailleur", "rye"):
        ours, theirs = SearchIndex.load(index).query(query), fresh.query(query)
        assert (ours.ids, ours.scores) == (theirs.ids, pytest.approx(theirs.scores))
    assert b"erailleur" not in index.read_bytes()


def test_a_change_that_keeps_size_and_time_is_seen(notes):
    index, before = SearchIndex(), (notes / "bread.txt").stat()
    index.refresh(notes)
    while (notes / "bread.txt").stat().st_ctime_ns == before.st_ctime_ns:
        (notes / "bread.txt").write_text("Sourdough wants a dry starter")
        os.utime(notes / "bread.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert index.refresh(notes).changed == 1


def test_a_file_that_is_no_text_is_skipped_and_named(run, notes, write):
    write("notes/data.bin", b"\xff\xfe\x00\x81")
    (notes / "gone.txt").symlink_to("nowhere")
    outcome = run("search", "index", notes, "-o", "index", "--json")
    assert outcome.json["documents"] == 6
    assert "Skipped data.bin" in outcome.err
    assert "Skipped gone.txt" in outcome.err


def test_tables_keep_their_ids_or_positions(run, write):
    write("t.csv", "id,subject,body\n007,Lost card,Help\n008,Refund,My card\n")
    run("search", "index", "t.csv", "-o", "index")
    assert found(run, "title:card") == ["007"]
    run("search", "index", "t.csv", "-o", "index", "--text", "body")
    assert found(run, "card") == ["008"]
    write("parts/1.jsonl", '{"text": "one"}\n{"text": ""}\n')
    write("parts/2.jsonl", '{"text": "two"}\n')
    run("search", "index", "parts", "-o", "index")
    assert found(run, "two") == [2]
    write("parts/1.jsonl", '{"text": "one"}\n')
    assert run("search", "index", "parts", "-o", "index", "--json").json["removed"] == 1
    assert found(run, "two", "--relevant", 1) == [1]


def test_other_terms_rebuild_the_index(run, notes):
    run("search", "index", notes, "-o", "index")
    assert found(run, "tandems") == []
    assert "anew" in run("search", "index", notes, "-o", "index", "--stem", "english").err
    assert len(found(run, "tandems")) == 2


def test_the_index_is_private_and_replaces_no_other_file(run, notes, model, tmp_path):
    run("search", "index", notes, "-o", "index")
    assert (tmp_path / "index").stat().st_mode & 0o077 == 0
    for other in (notes / "bread.txt", model):
        before, outcome = other.read_bytes(), run("search", "index", notes, "-o", other)
        assert (outcome.status, other.read_bytes()) == (2, before)
    assert "not a Sortal search index" in run("search", "query", model, "x").err
    assert "not a Sortal model" in run("info", "index").err
    assert "Give a query" in run("search", "query", "index").err


def test_text_cannot_steer_the_terminal(run, write):
    write("n/a\x1b[2J.html", "<title>x\x1b[31m</title>word \x1b]0;title\x07")
    run("search", "index", "n", "-o", "index")
    out = run("search", "query", "index", "word").out
    assert "word" in out
    assert "\x1b" not in out


@pytest.mark.parametrize(
    "name", ["counts.columns", "counts.lengths", "texts.lengths", "ids", "files"]
)
def test_a_forged_index_is_refused(notes, tmp_path, name):
    (index := SearchIndex()).refresh(notes)
    index.save(path := tmp_path / "index")
    description, sections, _ = container.read(path, lambda opened: opened, index_file.KIND)
    container.write(
        path, container.Contents(description, sections | {name: sections[name] + np.uint8(100)})
    )
    with pytest.raises(ModelFileError, match="damaged or altered"):
        SearchIndex.load(path)


def test_following_shows_what_is_near_the_end_of_a_file(run, notes):
    draft = notes / "draft.md"
    draft.write_text("My sourdough starter")
    run("search", "index", notes, "-o", "index")
    command = [sys.executable, "-m", "sortal", "search", "query", "index", "--follow", draft]
    with subprocess.Popen([*command, "--json"], stdout=subprocess.PIPE) as process:
        try:
            assert [hit["id"] for hit in json.loads(process.stdout.readline())] == ["bread.txt"]
            with draft.open("a") as file:
                file.write(" filler" * 100 + " derailleur")
            assert [hit["id"] for hit in json.loads(process.stdout.readline())] == ["page.html"]
        finally:
            process.terminate()


def test_training_and_predicting_load_neither_search_nor_the_reader(tickets_path, tmp_path):
    script = (
        "import sys, sortal.cli as cli\n"
        "assert not cli.run(['train', sys.argv[1], '-o', 'm', '--no-tune'])\n"
        "assert not cli.run(['predict', 'm', sys.argv[1]])\n"
        "late = ('sortal.search', 'sortal.reader', 'httpx', 'implicit')\n"
        "assert not [name for name in sys.modules if name.startswith(late)]"
    )
    subprocess.run([sys.executable, "-c", script, tickets_path], cwd=tmp_path, check=True)


def test_a_damaged_compressed_note_is_skipped(run, notes, write):
    write("notes/old.txt.gz", gzip.compress(b"tandem")[:10] + b"\xff" * 20)
    outcome = run("search", "index", notes, "-o", "index", "--json")
    assert outcome.json["documents"] == 6
    assert "Skipped old.txt.gz" in outcome.err


def test_an_index_is_written_only_if_something_changed(run, notes, tmp_path):
    path = tmp_path / "index"
    run("search", "index", notes, "-o", path)
    first = path.stat()
    outcome = run("search", "index", notes, "-o", path, "--json")
    assert outcome.json == {"documents": 6, "added": 0, "changed": 0, "removed": 0}
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == (first.st_ino, first.st_mtime_ns)
    os.utime(notes / "bread.txt", (0, 0))  # whose new stamp spares the next run from reading it
    run("search", "index", notes, "-o", path)
    assert path.stat().st_ino != first.st_ino
    index = SearchIndex.load(path)
    SearchIndex(["another"]).save(path)
    index.save(path)
    assert len(SearchIndex.load(path)) == 6
