"""`sortal predict`."""

import stat
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from io import BufferedReader
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO, cast

from typer import Argument, Context, Option

from sortal.base import progress
from sortal.base.errors import OptionError
from sortal.base.files import local_path
from sortal.base.wording import plural
from sortal.cli import options, outputs
from sortal.cli.terminal import note, standard_bytes, standard_input

if TYPE_CHECKING:
    from sortal.classifier.classifier import Classifier
    from sortal.classifier.predictions import Batch


@options.reading_unlabelled
def predict(
    context: Context,
    model: options.ModelPath,
    data: Annotated[
        str | None,
        Argument(
            metavar="[DATA]",
            help="A file, folder or quoted glob.  [default: standard input's lines]",
        ),
    ] = None,
    output: Annotated[
        str | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write here, in the format of its ending. FOLDER/ gets a file a shard.",
        ),
    ] = None,
    keep: Annotated[
        list[str] | None, Option(metavar="LABEL", help="Write only documents with this label.")
    ] = None,
    unsure: Annotated[
        bool, Option("--unsure", help="Write only documents that get no label, with a best guess.")
    ] = False,
    format: options.PredictionsFormat = None,
    top: Annotated[
        int, Option(metavar="N", min=0, help="Scores in each JSON line; 0 is all.")
    ] = 10,
    min_confidence: options.MinConfidence = None,
    explain: Annotated[bool, Option("--explain", help="Add why to each JSON line.")] = False,
    json: Annotated[bool, Option("--json", help="The same as --format jsonl.")] = False,
    embed: options.EncoderPlace = None,
    threads: options.Threads = None,
    cluster: options.Cluster = None,
) -> None:
    """Label documents, from a file of any size.

    \b
    Examples:
      sortal predict tickets.sortal inbox.csv -o labelled.csv
      echo "My card never came" | sortal predict tickets.sortal
    """
    data, reading = None if data == "-" else data, options.unlabelled_options(context)
    if not data and (cluster or any(reading[name] for name in ("text", "id", "sheet"))):
        raise OptionError("Standard input has a document a line, and no columns. Name a DATA file.")
    outputs.refuse_beside_json(json and format != "jsonl", format)
    options.refuse_text_as_file(data, "sortal predict MODEL")
    classifier, reader = options.load_model(model, context), None
    from sortal.classifier.predictions import Layout, kept_labels
    from sortal.cli.predictions import print_predictions

    if data:
        from sortal.classifier import bulk
        from sortal.corpus.reader import Reader

        reader = Reader(data, False, like=classifier, **reading)
    format = format or ("jsonl" if json else None)
    if output and reader and (usual := bulk.folder_format(output, reader)):
        format = format or ("jsonl" if explain else usual)
    else:
        format = format or ("jsonl" if (explain or cluster) and not output else None)
        format = outputs.predictions_format(format, Path(output) if output else None)
        if output and (target := local_path(output)):
            outputs.check_output(target, model, local_path(data) if data else None)
    if explain and format != "jsonl":
        raise OptionError("--explain needs JSON lines. Use --format jsonl, or -o FILE.jsonl.")
    if cluster and format == "table":
        raise OptionError("--cluster cannot write the format table. Choose another --format.")
    layout = Layout(format, list(keep or ()), unsure, top, explain)
    opened = partial(outputs.destination, output)
    # On a terminal, results are their own sign of progress. A pipe may end there too, or close
    # before the bar is wiped.
    is_quiet = not (output or cluster or _is_file(sys.stdout))
    with progress.shown_by(lambda *_: progress.silent()) if is_quiet else nullcontext():
        if reader:
            tally = bulk.label_files(classifier, reader, output, layout, opened, print_predictions)
        else:
            kept_labels(classifier.model, layout.keep)  # before anything is typed
            with opened() as file, progress.step("Labelling") as advance:
                batches = _from_input(classifier, context, advance)
                tally = print_predictions(classifier, batches, file, layout)
    count = plural(tally.written, "prediction")
    doubts = "" if tally.unsure is None else f", {tally.unsure:,} unsure"
    if output:
        note(f"Wrote {count} to {output}{doubts}.")
    elif format == "table" and tally.written > 1:
        note(f"{count}{doubts}.")


def _is_file(stream: TextIO) -> bool:
    status = outputs.status_of(stream)
    return bool(status and stat.S_ISREG(status.st_mode))


def _is_message_next() -> bool:
    from sortal.corpus.messages import mbox

    opening = b"" if sys.stdin.isatty() else cast(BufferedReader, sys.stdin.buffer).peek()
    return mbox.is_message(opening)


def _from_input(
    classifier: "Classifier", context: Context, advance: progress.Advance
) -> Iterator["Batch"]:
    from sortal.classifier.predictions import Batch

    if "headers" in classifier.model.fields and _is_message_next():  # for a model of mail
        yield Batch([0], [options.as_document(standard_bytes(), classifier, context)], None)
        return
    first = 0
    for lines in standard_input(context.params["encoding"]):
        yield Batch(range(first, first + len(lines)), lines, None)
        first += len(lines)
        advance(len(lines))
