"""A file of labels, each with or without a description."""

from pathlib import Path

from sortal.base.errors import InputError, warn
from sortal.base.files import StrPath
from sortal.corpus.formats import read_listing
from sortal.corpus.label_cells import as_strings
from sortal.corpus.names import LABEL, ends_in, fold
from sortal.corpus.table import Source, listed

_NAME, _DESCRIPTION = (*LABEL, "name", "queue"), ("description", "definition", "meaning", "text")


def read_descriptions(
    path: StrPath, *, sheet: str | None = None, encoding: str | None = None
) -> dict[str, str]:
    """From a column of names and one of descriptions, or from a name a line."""
    source = Source(Path(path).expanduser(), False, sheet, encoding, (*_NAME, *_DESCRIPTION))
    frame = read_listing(source, lambda name: ends_in(name, source.expected))
    if frame.columns[0] == "column_1":
        warn(f"{path} has no column headed label or description, so its first row is a label too.")
    names = [column for column in frame.columns if ends_in(column, _NAME)]
    texts = [column for column in frame.columns if ends_in(column, _DESCRIPTION)]
    if frame.width <= 2:
        names = names[:1] or [next((c for c in frame.columns if c not in texts), frame.columns[0])]
        texts = [column for column in frame.columns if column not in names]
    if len(names) != 1 or len(texts) > 1:
        raise InputError(
            f"{path} has the columns {listed(frame.columns)}. Keep one called label and one called "
            "description."
        )
    columns = (
        as_strings(frame[name], " ", source.path).str.strip_chars() for name in names + texts
    )
    spellings, described = dict[str, str](), dict[str, str]()
    for name, *text in zip(*columns, strict=True):
        if name:
            name = spellings.setdefault(fold(name), name)
            described[name] = " ".join([described.get(name, ""), *text]).strip()
    return described
