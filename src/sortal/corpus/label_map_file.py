"""A label map as people write it: a table of two columns, lines with arrows, or JSON."""

import json
import re
from pathlib import Path

from sortal.base.errors import InputError
from sortal.corpus.decoding import read_short_text
from sortal.corpus.formats import READERS, read_listing
from sortal.corpus.formats.text_file import ending
from sortal.corpus.label_cells import as_strings
from sortal.corpus.names import fold
from sortal.corpus.table import Source, listed

_OLD = ("old", "from", "source", "before", "original", "current", "label")
_NEW = ("new", "to", "target", "after", "rename", "becomes", "replacement")
_HEADINGS = (
    *_OLD,
    *_NEW,
    *(
        f"{side}{gap}{noun}"
        for side in ("old", "new")
        for gap in " _"
        for noun in ("label", "name")
    ),
)
_ARROW = re.compile(r"->|=>|→")
_IGNORED = ("", "-", "ignore", "(ignore)")


def read_label_map(path: Path, encoding: str | None = None) -> dict[str, str | None]:
    """A new name that is blank, "-" or "ignore" ignores the label."""
    label_map, spellings = dict[str, str | None](), dict[str, str]()
    for old, new in ((a.strip(), b.strip()) for a, b in _pairs(path, encoding)):
        if not old and new:
            raise InputError(f"{path} renames a blank label to {new!r}.")
        name = new_name(spellings.setdefault(fold(new), new))
        if old and label_map.setdefault(old, name) != name:
            raise InputError(f"{path} gives {old!r} two new names. Keep one.")
    if not label_map:
        raise InputError(f"{path} renames no label. Write a line such as: old name -> new name")
    return {
        old if fold(old) == fold(new or "") else spellings.get(fold(old), old): new
        for old, new in label_map.items()
    }


def new_name(written: str) -> str | None:
    return None if fold(written) in _IGNORED else written


def _pairs(path: Path, encoding: str | None) -> list[tuple[str, str]]:
    if ending(path) not in READERS or ending(path) == ".json":
        text = read_short_text(path, encoding, "label map")
        lines = [
            line for line in text.splitlines() if line.strip() and not line.lstrip().startswith("#")
        ]
        if text.lstrip().startswith("{"):
            return _from_json(path, text)
        if any(map(_ARROW.search, lines)):
            if odd := [line for line in lines if len(_ARROW.findall(line)) != 1]:
                raise InputError(
                    f"{path} has the line {odd[0][:60]!r}. Write: old name -> new name"
                )
            return [(old, new) for old, new in map(_ARROW.split, lines)]
    source = Source(path, False, None, encoding, _HEADINGS)
    frame = read_listing(source, lambda name: _is_headed(name, _OLD + _NEW))
    olds, news = (
        [name for name in frame.columns if _is_headed(name, side)] for side in (_OLD, _NEW)
    )
    olds = [name for name in olds if name not in news]
    if frame.width == 2 and not olds and not news:
        olds, news = frame.columns[:1], frame.columns[1:]
    if len(olds) != 1 or len(news) != 1:
        raise InputError(
            f"{path} has the columns {listed(frame.columns)}. "
            "Head the labels 'old' and their new names 'new'."
        )
    return list(zip(*(as_strings(frame[name], " ", path) for name in olds + news), strict=True))


def _is_headed(name: str, words: tuple[str, ...]) -> bool:
    return re.split(r"[ _-]", fold(name))[0] in words


def _from_json(path: Path, text: str) -> list[tuple[str, str]]:
    try:
        pairs = json.loads(text, object_pairs_hook=list)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}.") from None
    if any(isinstance(new, list) for _, new in pairs):
        raise InputError(f'{path} must give each old label its new name, or null: {{"old": "new"}}')
    return [(old, "" if new is None else str(new)) for old, new in pairs]
