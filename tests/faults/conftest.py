import os
import subprocess
import sys

import pytest

collect_ignore_glob = [] if os.name == "posix" else ["*"]


@pytest.fixture
def start():
    """Start the command line in a process of its own, after any Python statements `before`."""
    jobs = []

    def start(*arguments, before="", room=None, **environment):
        if room:  # as on a full disk. Python would leave its own bytecode files cut short.
            before = f"import resource as r; r.setrlimit(r.RLIMIT_FSIZE, ({room}, {room}))"
            environment["PYTHONDONTWRITEBYTECODE"] = 1
        program = f"import sortal.cli\n{before}\nsortal.cli.main()"
        jobs.append(
            subprocess.Popen(
                [sys.executable, "-c", program, *map(str, arguments)],
                env=os.environ | {name: str(value) for name, value in environment.items()},
                **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE),
            )
        )
        return jobs[-1]

    yield start
    for job in jobs:
        with job:
            job.kill()
