"""The examples in the README and the manual run as they are written."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    lines = "".join(examples(page, "sh")).splitlines()
    return [line for line in lines if line.startswith(("sortal ", "echo ", "head ", "tail "))]


@pytest.fixture(autouse=True)
def _beside_the_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SORTAL_READER", str(tmp_path / "reader.sqlite"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


@pytest.fixture(autouse=True)
def _with_stand_ins_for_a_readers_own_files(write, tickets):
    def lines(name, records):
        write(name, "".join(f"{record}\n" for record in records))

    rows = list(enumerate(zip(tickets.texts[:210], tickets.labels, strict=False)))
    write("message.eml", "From: a@example.org\nTo: b@example.org\nSubject: Help\n\nIt crashes\n")
    for folder, wanted in (("urgent", True), ("later", False)):
        own = (text for _, (text, label) in rows if (label in ("bug", "billing")) == wanted)
        head = "From a Mon Jan  4 10:00:00 2027\nFrom: a@example.org\nTo: b@example.org\nSubject:"
        lines(f"mail/{folder}.mbox", (f"{head} {text[:20]}\n\n{text}\n" for text in own))
    lines("train.txt", (f"__label__{label} {text}" for _, (text, label) in rows))
    records = {
        "reviews.jsonl": lambda n, label: {"stars": 1 + len(label) % 5, "product": n % 30},
        "passages.jsonl": lambda n, label: {"author": label, "work": f"{label} {n % 6}"},
        "events.jsonl": lambda n, label: {"types": [label] * (n % 9 > 0), "date": n},
    }
    for name, rest in records.items():
        lines(name, (json.dumps({"text": text} | rest(n, label)) for n, (text, label) in rows))


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p, "python")], ids=lambda p: p.name)
def test_python_examples(page):
    exec("".join(examples(page, "python")), {})


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p)], ids=lambda p: p.name)
def test_commands(page):
    for command in commands(page):
        done = subprocess.run(command, shell=True, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
