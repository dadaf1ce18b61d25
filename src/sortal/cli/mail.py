"""`sortal mail`."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from io import BytesIO, TextIOWrapper
from shutil import copyfileobj
from typing import Annotated

from typer import Context, Option

from sortal.base import limits
from sortal.cli import options
from sortal.cli.terminal import note, standard_bytes

TRY_LATER = 75  # EX_TEMPFAIL


def mail(
    context: Context,
    model: options.ModelPath,
    for_label: Annotated[
        str | None, Option(metavar="NAME", help="The label of spam.  [default: spam or junk]")
    ] = None,
    min_confidence: options.MinConfidence = None,
    encoding: options.Encoding = None,
    embed: options.EncoderPlace = None,
) -> None:
    """Copy one message from standard input, with its label added.

    On any failure the message passes unchanged, and the exit status is 75.

    \b
    Example:
      sortal mail spam.sortal < message.eml
    """
    message, classifier = standard_bytes(), options.load_model(model, context)
    from sortal.corpus.messages.mbox import holds_several

    if holds_several(message):
        note("Only the first of these messages is labelled. For a mailbox, use `sortal predict`.")
    sys.stdout.buffer.write(classifier.filter_mail(message, for_label, encoding))


def guarded(run: Callable[[], int]) -> int:
    """Hold the message while the command runs, so that not even a wrong option can lose it."""
    if not sys.stdin:
        note("Error: Standard input is closed.")
        return TRY_LATER
    real_input, output = sys.stdin, TextIOWrapper(BytesIO())
    message, status = real_input.buffer.read(limits.RECORD_SIZE + 1), TRY_LATER
    try:
        sys.stdin = TextIOWrapper(BytesIO(message))
        with redirect_stdout(output):
            status = run()
    except BaseException as error:
        with suppress(Exception):
            note(f"Error: {error!r}")
    finally:
        sys.stdin = real_input
    try:
        sys.stdout.buffer.write(message if status else output.buffer.getvalue())
        copyfileobj(real_input.buffer, sys.stdout.buffer)  # what is beyond the limit
        sys.stdout.buffer.flush()
    except OSError:
        return TRY_LATER
    return status and TRY_LATER
