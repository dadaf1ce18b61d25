"""The one family of errors that a user's mistake raises. Each message names the cause and cure."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


class SortalError(ValueError):
    """A mistake that the caller can mend. The command line prints it and exits with status 2."""


class InputError(SortalError):
    """Texts, labels or a data file cannot be used as they are."""


class OptionError(SortalError):
    """An option has an impossible value, or does not go with another."""


class EmptyInputError(InputError):
    """A file holds no documents."""


class NoLabelsError(InputError):
    """A file has no labels, or none that can be told from its other columns."""


class ModelFileError(SortalError):
    """A model file or a search index is missing, damaged, foreign or too new."""


class NotFittedError(SortalError, AttributeError):
    """The object has not been trained. An AttributeError too, so that `hasattr` answers no."""


@contextmanager
def naming(data: object) -> Iterator[None]:
    """A complaint about texts or labels then says which file they are from."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{data}: {error}") from error


def warn(*notes: str) -> None:
    for note in notes:
        logging.getLogger("sortal").warning(note)
