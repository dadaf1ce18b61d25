"""Install Sortal as its users do, in a new environment each time, and run the main jobs there."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import ProxyHandler, build_opener

ROOT = Path(__file__).resolve().parents[1]
NONE = "none"
TRAIN = "train examples/tickets.csv -o m.sortal"
# What each extra makes possible, and what its output then holds.
JOBS = {
    NONE: [
        (TRAIN, "delivery"),
        ("predict m.sortal examples/new-tickets.txt --format csv", "predicted_label"),
        ("explain m.sortal parcel", "delivery"),
        ("search index examples/tickets.csv -o t.index", "added"),
        ("search query t.index parcel --json", "score"),
    ],
    "report": [("evaluate m.sortal examples/tickets.csv --report r.html", "delivery")],
    "web": [],
    "cluster": [("predict m.sortal examples/tickets.csv --cluster local --format csv", "delivery")],
    "reader": [
        ("reader add examples/tickets.csv", "Added"),
        ("reader recommend ratings.csv --user b", "scones"),
    ],
    "embed": [("train examples/tickets.csv -o e.sortal --embed --no-tune", "delivery")],
}


class Environment:
    def __init__(self, python: str, folder: Path) -> None:
        self.folder, self.programs = folder, folder / "venv" / "bin"
        self.variables = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
        self.variables["SORTAL_READER"] = str(folder / "reader.sqlite")
        shutil.copytree(ROOT / "examples", folder / "examples")
        (folder / "ratings.csv").write_text("user,item\na,tea\na,scones\nb,tea\n")
        subprocess.run([python, "-m", "venv", folder / "venv"], check=True)

    def run(self, program: str, *arguments: object, status: int = 0) -> str:
        command = [self.programs / program, *map(str, arguments)]
        done = subprocess.run(
            command, cwd=self.folder, env=self.variables, capture_output=True, text=True
        )
        if done.returncode != status:
            sys.exit(f"{program} {arguments} gave {done.returncode}:\n{done.stdout}{done.stderr}")
        return done.stderr if status else done.stdout

    def check(self, extra: str) -> None:
        for command, expected in JOBS[NONE] if extra == NONE else [*JOBS[NONE][:1], *JOBS[extra]]:
            require(expected in self.run("sortal", *command.split()), command)
        if extra == NONE:
            require("pip install" in self.run("sortal", "serve", "m.sortal", status=2), "serve")
        if extra == "web":
            self._check_server()

    def _check_server(self) -> None:
        command = [self.programs / "sortal", "serve", "m.sortal", "--port", "0"]
        with subprocess.Popen(
            command, cwd=self.folder, env=self.variables, stderr=subprocess.PIPE, text=True
        ) as server:
            try:
                line = next(line for line in server.stderr if "http://" in line)
                address = "http://" + line.partition("http://")[2].split()[0].rstrip("/.,")
                opener = build_opener(ProxyHandler({}))
                require(b"<script" in opener.open(address).read(), "the workbench")
                require(bool(json.load(opener.open(f"{address}/health"))), "/health")
            finally:
                server.terminate()


def require(condition: bool, subject: str) -> None:
    if not condition:
        sys.exit(f"Wrong answer from {subject}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--git", action="store_true", help="from the last commit, not a wheel")
    parser.add_argument("--pinned", action="store_true", help="with constraints.txt")
    parser.add_argument("--extras", nargs="+", choices=JOBS, default=list(JOBS))
    given = parser.parse_args()
    pins = ["--constraint", ROOT / "constraints.txt"] * given.pinned
    with TemporaryDirectory() as scratch:
        source = f"git+file://localhost{ROOT.as_posix()}"  # an older pip insists on a host
        if not given.git:
            build = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", scratch, ROOT]
            subprocess.run(build, check=True)
            source = next(Path(scratch).glob("*.whl")).as_uri()
        for extra in given.extras:
            with TemporaryDirectory() as folder:
                started, environment = time.monotonic(), Environment(given.python, Path(folder))
                name = "sortal" if extra == NONE else f"sortal[{extra}]"
                environment.run("pip", "install", *pins, f"{name} @ {source}")
                environment.check(extra)
                print(f"{name} works ({time.monotonic() - started:.0f} s)", flush=True)


if __name__ == "__main__":
    main()
