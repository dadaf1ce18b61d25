"""Arguments and options that several commands take, so that each has one name and one help."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from inspect import Signature, signature
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from sortal.base import limits
from sortal.base.errors import InputError, ModelFileError, OptionError
from sortal.base.files import locked
from sortal.cli import outputs
from sortal.cli.terminal import note

if TYPE_CHECKING:
    from sortal.classifier.classifier import Classifier
    from sortal.corpus.corpus import Corpus
    from sortal.corpus.schema import Schema

ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A file made by `sortal train`.")]
DATA = Argument(
    metavar="DATA",
    help="CSV, TSV, JSON, JSON Lines, Parquet, xlsx, fastText lines, mail, a folder or a glob.",
)
LabelledPath = Annotated[Path, DATA]
UnlabelledPath = Annotated[Path, Argument(metavar="DATA", help="Documents without labels.")]
LabelMapPath = Annotated[
    Path | None, Option(metavar="FILE", help="Rename, merge and ignore labels as this file says.")
]
Rename = Annotated[
    list[str] | None, Option(metavar="OLD=NEW", help="Rename a label, or merge it into another.")
]
Ignore = Annotated[list[str] | None, Option(metavar="LABEL", help="Drop a label.")]
Text = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="The column of text. Repeat it for several.")
]
Label = Annotated[
    list[str] | None,
    Option(metavar="COLUMN", help="The column of labels. Repeat it for one 0/1 column a label."),
]
Id = Annotated[str | None, Option("--id", metavar="COLUMN", help="The column that names each row.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The worksheet to read.")]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The encoding if not UTF-8, such as cp1252.")
]
LabelSeparator = Annotated[
    str | None, Option(metavar="TEXT", help="Split each label cell into several labels at this.")
]
SingleLabel = Annotated[bool, Option("--single-label", help="Never split a label cell.")]
MinConfidence = Annotated[
    float | None, Option(metavar="P", help="Be unsure below this probability, such as 0.8.")
]
ForLabel = Annotated[str | None, Option(metavar="NAME", help="Only this label.")]
Threads = Annotated[int | None, Option(metavar="N", help="Threads to use.  [default: all cores]")]
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="Work on this Dask scheduler's cluster, or local.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]

Group = Annotated[
    str | None, Option(metavar="COLUMN", help="Rows with the same value here share a fold.")
]
ReportPath = Annotated[
    Path | None,
    Option("--report", metavar="FILE", help="Write an HTML page with plots and mistakes."),
]

BARE = "true"  # the value of an option that was given none
EncoderPlace = Annotated[
    str | None,
    Option(metavar="[FOLDER]", help="Download the model's encoder, or take it from this folder."),
]
PredictionsPath = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="Write here, in the format of its ending."),
]
PredictionsFormat = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help=f"{', '.join(outputs.PREDICTION_FORMATS)}.  [default: jsonl; table on a terminal]",
    ),
]

Command = Callable[..., None]


def shared(prototype: Command) -> Callable[[Command], Command]:
    """A decorator that gives a command the prototype's options, to be found in its context."""

    def decorate(command: Command) -> Command:
        own = signature(command).parameters

        @wraps(command)
        def extended(**given: Any) -> None:
            command(**{name: given[name] for name in own})

        parameters = [*own.values(), *signature(prototype).parameters.values()]
        vars(extended)["__signature__"] = Signature(parameters)
        extended.__annotations__ = command.__annotations__ | prototype.__annotations__
        return extended

    return decorate


def _reading(
    text: Text = None,
    label: Label = None,
    id: Id = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    label_separator: LabelSeparator = None,
    single_label: SingleLabel = False,
) -> None: ...


def _reading_unlabelled(
    text: Text = None, id: Id = None, sheet: Sheet = None, encoding: Encoding = None
) -> None: ...


reading, reading_unlabelled = shared(_reading), shared(_reading_unlabelled)


@shared
def changing(
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="MODEL", help="Write here, and leave MODEL as it is."),
    ] = None,
    json: Json = False,
    embed: EncoderPlace = None,
    threads: Threads = None,
) -> None: ...


def read_labelled(path: Path, context: Context, **known: Any) -> "Corpus":
    """Read DATA as the command's options say, and show the reader's notes."""
    from sortal.corpus.reading import read

    return _with_notes_shown(read(path, **labelled_options(context) | known))


def labelled_options(context: Context) -> dict[str, Any]:
    return {name: context.params[name] for name in signature(_reading).parameters}


def read_unlabelled(path: Path, context: Context, like: "Classifier") -> "Corpus":
    from sortal.corpus.reading import read_unlabelled

    return _with_notes_shown(read_unlabelled(path, like=like, **unlabelled_options(context)))


def unlabelled_options(context: Context) -> dict[str, Any]:
    return {name: context.params[name] for name in signature(_reading_unlabelled).parameters}


def encoding_of(path: Path, context: Context) -> str | None:
    """--encoding is that of DATA, and of a file beside it only if that is not UTF-8."""
    with suppress(OSError, UnicodeError):
        if path.is_file() and path.stat().st_size < 4 * limits.RULE_CHARACTERS:
            path.read_bytes().decode()
            return None
    encoding: str | None = context.params.get("encoding")
    return encoding


def read_rules(path: Path, context: Context) -> str:
    from sortal.classifier.intake import rule_text

    return rule_text(path, encoding_of(path, context))


def schema_for(
    rules: str | None = None,
    like: "Classifier | None" = None,
    label_map: dict[str, Any] | None = None,
) -> "Schema":
    """What DATA is read with: a model's fields and labels, the rules' fields, a map's spellings."""
    from sortal.classifier import fitting
    from sortal.corpus.schema import Schema

    options = {"rules": rules, "rules_as": None, "label_map": label_map}
    return fitting.schema_for(options, like.schema if like else Schema())


def _with_notes_shown(corpus: "Corpus") -> "Corpus":
    for message in corpus.notes:
        note(message)
    return corpus


def load_model(path: Path, context: Context) -> "Classifier":
    from sortal.classifier.classifier import load

    given = context.params
    embed = given.get("embed")
    machines = {name: given.get(name) for name in ("threads", "cluster")}
    classifier = load(path, embed=embed == BARE or embed, **machines)
    if given.get("min_confidence") is not None:
        classifier.min_confidence = given["min_confidence"]
    return classifier


def as_document(data: bytes, classifier: "Classifier", context: Context) -> str | dict[str, str]:
    """A message as the model's fields, and anything else as a text."""
    from sortal.classifier.mail_filter import message_fields
    from sortal.corpus.decoding import BATCH_BYTES, checked_encoding, decoded
    from sortal.corpus.messages import mbox

    encoding = checked_encoding(context.params["encoding"])
    if mbox.is_message(data):
        if mbox.holds_several(data):
            raise InputError("That is several messages. Name their mbox file as DATA.")
        return message_fields(classifier.model, data, encoding)
    text = "".join(decoded(BytesIO(data), "Standard input", encoding, BATCH_BYTES))
    return text.replace("\r\n", "\n").removesuffix("\n")


def refuse_text_as_file(data: Path | str | None, command: str) -> None:
    if data and " " in Path(data).name and not os.path.exists(data) and "*" not in str(data):  # noqa: PTH110 - which takes a name of any length
        raise OptionError(f"There is no file {data}. For a text, use: echo TEXT | {command}")


def check_model_exists(path: Path) -> None:
    if not path.is_file():
        raise ModelFileError(f"There is no model {path}. `sortal train` makes one.")


@contextmanager
def changed_model(path: Path, context: Context, *inputs: Path | None) -> Iterator["Classifier"]:
    """Load, let the caller change, and save, while any other such process waits."""
    output = Path(context.params["output"] or path)
    check_model_exists(path)
    outputs.check_model_output(output, *(each and Path(each) for each in inputs))
    with locked(output):
        classifier = load_model(path, context)
        yield classifier
        classifier.save(output)


def with_bare_values(arguments: list[str]) -> list[str]:
    """`--embed` and `--mask` may stand alone, which Typer has no way to say."""

    def is_bare(option: str, following: str) -> bool:
        is_data = {"--embed": os.path.isfile, "--mask": os.path.exists}.get(option)
        return bool(is_data and (following.startswith("-") or is_data(following)))

    pairs = pairwise([*arguments, "-"])
    return [f"{own}={BARE}" if is_bare(own, after) else own for own, after in pairs]
