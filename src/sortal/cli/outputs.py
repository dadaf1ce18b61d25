"""Where a command writes and in what format, checked before any work is done."""

import os
import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import BinaryIO, TextIO

from sortal.base.errors import OptionError
from sortal.base.files import atomic_write

PREDICTION_FORMATS = ("jsonl", "csv", "tsv", "xlsx", "parquet", "table")
_ENDINGS = {f".{name}": name for name in PREDICTION_FORMATS[:-1]} | {
    ".ndjson": "jsonl",
    ".txt": "table",
}


def destination(output: Path | str | None) -> AbstractContextManager[BinaryIO]:
    return atomic_write(output) if output else nullcontext(sys.stdout.buffer)


def status_of(stream: TextIO) -> os.stat_result | None:
    try:
        return os.fstat(stream.fileno())
    except (OSError, AttributeError):  # closed, or not a real file
        return None


def output_format(chosen: str | None, output: Path | None, endings: dict[str, str]) -> str | None:
    from sortal.base.options import one_of

    if chosen:
        one_of("--format", chosen, dict.fromkeys(endings.values()))
        if chosen in ("xlsx", "parquet") and not output:
            raise OptionError(f"--format {chosen} needs a file. Name one with -o.")
        return chosen
    if output and output.suffix.lower() not in endings:
        raise OptionError(f"-o {output} ends in none of {', '.join(endings)}. Add --format.")
    return endings[output.suffix.lower()] if output else None


def refuse_beside_json(json: bool, format: str | None) -> None:
    if json and format:
        raise OptionError("Give either --json or --format, not both.")


def predictions_format(chosen: str | None, output: Path | None) -> str:
    return output_format(chosen, output, _ENDINGS) or ("table" if sys.stdout.isatty() else "jsonl")


def check_model_output(output: Path, *inputs: Path | None) -> None:
    from sortal.corpus.formats import READERS

    check_output(output, *inputs)
    if output.exists() and output.suffix.lower() in READERS:
        raise OptionError(f"-o {output} would put a model in place of a data file. Name another.")


def check_report(report: Path | None, *inputs: Path | None) -> None:
    if report:
        from sortal.evaluation.report import check_page

        check_page(report)
        check_output(report, *inputs, option="--report")


def check_output(output: Path, *inputs: Path | None, option: str = "-o") -> None:
    if output.is_dir():
        raise OptionError(f"{option} {output} is a folder. Name a file.")
    if not output.parent.is_dir():
        raise OptionError(f"{option} {output}: there is no folder {output.parent}.")
    if not output.exists() and not os.access(output.parent, os.W_OK):
        raise OptionError(f"{option} {output}: the folder {output.parent} is read-only.")
    if (
        output.is_file()
        and (status := status_of(sys.stdin))
        and os.path.samestat(status, output.stat())
    ):
        raise OptionError(f"{option} {output} would overwrite an input. Name another file.")
    for path in inputs:
        if path and path.exists() and output.is_file():
            inside = path.is_dir() and output.resolve().is_relative_to(path.resolve())
            if output.samefile(path) or (inside and output.suffix != ".sortal"):
                raise OptionError(f"{option} {output} would overwrite an input. Name another file.")
