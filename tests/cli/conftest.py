import io
import json
import sys
from typing import NamedTuple

import pytest

from sortal import cli


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        return Outcome(cli.run(list(map(str, arguments))), *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def model(tmp_path_factory, tickets_path):
    path = tmp_path_factory.mktemp("model") / "tickets.sortal"
    assert cli.run(["train", str(tickets_path), "-o", str(path)]) == 0
    return path
