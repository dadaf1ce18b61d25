"""The stored documents nearest to what someone is writing, as in the Remembrance Agent."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from sortal.base.errors import InputError
from sortal.corpus.table import Source
from sortal.search.hits import Hits
from sortal.search.index import SearchIndex
from sortal.search.index_file import stamp_of
from sortal.search.sources import whole_file

_CHARACTERS = (600, 200)  # of the file's end, each added to the query, so the latest count twice
_SECONDS_BETWEEN_LOOKS = 0.2


def text_of(path: Path, encoding: str | None) -> str:
    return "\n".join(filter(None, whole_file(Source(path, False, encoding=encoding)).parts))


def follow(index: SearchIndex, path: Path, encoding: str | None, **options: Any) -> Iterator[Hits]:
    """The hits at once, and again whenever saving the file changes them. It never ends."""
    itself, shown = index.ids_from(path), None
    stamp, text = stamp_of(path), text_of(path, encoding)
    while True:
        hits = index.query(like=_ending(text), exclude=itself, **options)
        if hits.ids != shown:
            shown = hits.ids
            yield hits
        while (now := stamp_of(path)) == stamp:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        stamp = now
        with suppress(InputError):  # an editor may be halfway through saving it
            text = text_of(path, encoding)


def _ending(text: str) -> str:
    text = text.rstrip()
    ends = (text[-size:].split(None, len(text) > size)[-1:] for size in _CHARACTERS)
    return "\n".join(piece for end in ends for piece in end)  # each without its first, cut word
