"""The command line. Each command imports what is heavy only once it runs."""

import gc
import logging
import os
import re
import sys
from typing import Annotated

import typer

import sortal
from sortal.base.errors import OptionError, SortalError
from sortal.cli import (
    audit,
    compare,
    curve,
    drift,
    evaluate,
    explain,
    helping,
    info,
    learn,
    mail,
    options,
    pick,
    policy,
    predict,
    promote,
    reader,
    recommend,
    rules,
    search,
    serve,
    signals,
    terminal,
    terms,
    train,
)

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
for command in (
    train.train,
    predict.predict,
    evaluate.evaluate,
    explain.explain,
    info.info,
    learn.learn,
    learn.forget,
    pick.pick,
    compare.compare,
    curve.curve,
    audit.audit,
    terms.terms,
    mail.mail,
    policy.relabel,
    policy.policy,
    promote.promote,
    drift.drift,
    serve.serve,
):
    app.command(cls=helping.Command)(command)

_READER = (
    *(reader.add, reader.update, reader.list_, reader.open_, reader.like, reader.dislike),
    *(reader.rate, reader.topic, reader.profile, reader.links, reader.watch, reader.sources),
    *(reader.remove, recommend.recommend, recommend.export),
)
for module, commands in {
    rules: (rules.check, rules.suggest),
    search: (search.index, search.query),
    reader: _READER,
}.items():
    group = typer.Typer(help=module.HELP, rich_markup_mode=None)
    app.add_typer(group, name=module.__name__.rpartition(".")[2])
    for command in commands:
        group.command(command.__name__.rstrip("_"), cls=helping.Command)(command)


@app.callback(invoke_without_command=True)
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
        return mail.guarded(lambda: _run(arguments))
    return _run(arguments)


def _run(arguments: list[str]) -> int:
    logger, notes = logging.getLogger("sortal"), terminal.NoteHandler()
    logger.addHandler(notes)
    try:
        with terminal.progress_bars():
            status = app(
                options.with_bare_values(arguments), prog_name="sortal", standalone_mode=False
            )
        sys.stdout.flush()
    except OptionError as error:  # Python's names of options, as they are typed here
        option = r"(?<![-'/\w])[a-z]+(_[a-z]+)+(?![-'/.\w]\w)"
        terminal.note(
            f"Error: {re.sub(option, lambda name: '--' + name[0].replace('_', '-'), str(error))}"
        )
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
