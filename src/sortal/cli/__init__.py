"""The command line. Each command imports what is heavy only once it runs."""

import gc
import logging
import os
import re
import sys
from functools import cache
from importlib import import_module
from typing import Annotated, Any

import typer

import sortal
from sortal.base.errors import OptionError, SortalError
from sortal.cli import helping, options, signals, terminal

# Each is a function in the module of its name, or else in the one before the dot.
_COMMANDS = (
    "train predict evaluate explain info learn learn.forget pick compare curve audit terms mail "
    "policy.relabel policy promote drift serve"
)
_GROUPS = {
    "rules": "check suggest",
    "search": "index query",
    "reader": (
        "add update list_ open_ like dislike rate topic profile links watch sources remove "
        "recommend.recommend recommend.export"
    ),
}


def application(wanted: str | None = None) -> typer.Typer:
    """Only the `wanted` command, if there is such: setting up all would slow each one's start."""
    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback(invoke_without_command=True)(_root)
    commands = {path.rpartition(".")[2]: path for path in _COMMANDS.split()}
    for name in [wanted] if wanted in (*commands, *_GROUPS) else [*commands, *_GROUPS]:
        if name in commands:
            _add(app, commands[name], name)
        elif name:
            group = typer.Typer(help=_module(name).HELP, rich_markup_mode=None)
            app.add_typer(group, name=name)
            for path in _GROUPS[name].split():
                _add(group, path, name)
    return app


def _add(app: typer.Typer, path: str, usual_module: str) -> None:
    module, _, name = path.rpartition(".")
    function = getattr(_module(module or usual_module), name)
    app.command(name.rstrip("_"), cls=helping.Command)(function)


def _module(name: str) -> Any:
    return import_module(f"{__name__}.{name}")


def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    """Turn labelled text into a classifier.

    \b
    Example:
      sortal train tickets.csv -o tickets.sortal
      echo "My card never came" | sortal predict tickets.sortal
    """
    if version or not context.invoked_subcommand:
        print(f"sortal {sortal.__version__}" if version else context.get_help())
        raise typer.Exit


def run(arguments: list[str]) -> int:
    """Run a command and return its exit status."""
    if (
        arguments[:1] == ["mail"]
        and "--help" not in arguments
        and not (sys.stdin and sys.stdin.isatty())
    ):
        return int(_module("mail").guarded(lambda: _run(arguments)))
    return _run(arguments)


def _run(arguments: list[str]) -> int:
    logger, notes = logging.getLogger("sortal"), terminal.NoteHandler()
    logger.addHandler(notes)
    try:
        with terminal.progress_bars():
            status = application(next(iter(arguments), None))(
                options.with_bare_values(arguments), prog_name="sortal", standalone_mode=False
            )
        sys.stdout.flush()
    except OptionError as error:
        terminal.note(f"Error: {_as_typed(str(error))}")
        return 2
    except (SortalError, OSError) as error:
        terminal.note(f"Error: {error}")
        return 2
    except MemoryError:
        terminal.note("Error: Out of memory. Raise --min-df, or use fewer documents or labels.")
        return 2
    except typer.TyperException as error:
        cure = "Add --help to see the options."
        if "extra argument" in (message := error.format_message()):
            cure = "Put a text in quotes. For several files, name their folder or quote a glob."
        terminal.note(f"Error: {message}\n{cure}")
        return 2
    finally:
        logger.removeHandler(notes)
    return int(status or 0)


def _as_typed(message: str) -> str:
    """With Python's names of options as they are typed here. A file's name stays as it is."""

    def flags(command: Any) -> set[str]:
        own = {flag for parameter in command.params for flag in parameter.opts}
        return own.union(*map(flags, getattr(command, "commands", {}).values()))

    known = cache(lambda: flags(typer.main.get_command(application())))  # it imports every command

    def typed(name: re.Match[str]) -> str:
        flag = f"--{name[0].replace('_', '-')}"
        return flag if flag in known() else name[0]

    return re.sub(r"(?<![-'/.\w])[a-z]+(_[a-z]+)+(?![-'/\w]|\.\w)", typed, message)


def main() -> None:
    signals.end_promptly()
    gc.set_threshold(200_000)  # importing Numba makes many objects, and no garbage
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        status = run(sys.argv[1:])
    except SystemExit as stop:
        status = int(stop.code or 0)
    except KeyboardInterrupt:  # Polars raises this for Ctrl-C, whatever the handler
        status = signals.INTERRUPTED
    # An orderly exit would wait for interrupted kernels, and spend a tenth of a second on teardown.
    sys.stderr.flush()
    os._exit(status)
