"""What a format's reader is given, and what it gives back."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import polars as pl

from sortal.corpus.decoding import BATCH_BYTES

MOST_NAMED = 5
# A workbook's column whose cells differ in kind. Each has its text, and at most one of the others.
MIXED = pl.Struct(
    {
        "as_text": pl.String,
        "as_number": pl.Float64,
        "as_date": pl.Datetime("ms"),
        "as_truth": pl.Boolean,
    }
)


@dataclass(frozen=True)
class Source:
    """A file or folder, and what the caller knows about it."""

    batch_bytes: ClassVar[int] = BATCH_BYTES

    path: Path
    labelled: bool
    sheet: str | None = None
    encoding: str | None = None
    expected: tuple[str, ...] = ()
    """Column names that the user or a model gave, which help to recognise the header."""
    whole: bool = False
    """Whether all the rows are wanted at once."""
    may_have_header: bool = True


@dataclass(frozen=True)
class Table:
    """A batch of a source's rows. All batches of a source have the same columns and types."""

    frame: pl.DataFrame
    places: pl.Series
    """Where the user finds each row. Its name is the unit: "row", "line" or "file"."""
    notes: tuple[str, ...] = ()
    spreadsheet: bool = False
    """Whether people lay the rows out, so that some are spacers or repeat the header."""
    fields: tuple[str, ...] = ()
    """The columns of text, where the format has no columns of its own and the reader named them."""
    typed: pl.DataFrame | None = None
    """The same rows with a workbook's numbers and dates as such, to be written out again."""
    shard: str | None = None
    """The file, where there are several."""
    lacking: tuple[str, ...] = ()
    """Columns that only other shards have, and that are blank here."""

    def name_rows(self, mask: pl.Series) -> str:
        """Name the first few marked rows, as in "rows 3, 8 and 9"."""
        return name_places(self.places.filter(mask)) + (f" of {self.shard}" if self.shard else "")


def common_type(first: pl.DataType, second: pl.DataType) -> pl.DataType:
    if pl.Null in (first, second) or first.is_nested() == second.is_nested():
        try:
            empty = [pl.DataFrame(schema={"value": dtype}) for dtype in (first, second)]
            return pl.concat(empty, how="vertical_relaxed").dtypes[0]
        except pl.exceptions.PolarsError:
            pass
    return pl.String()


def numbered(unit: str, first: int, count: int) -> pl.Series:
    return pl.int_range(first, first + count, eager=True).alias(unit)


def name_places(places: pl.Series) -> str:
    return f"{places.name}{'s' if len(places) > 1 else ''} {_series(places, MOST_NAMED)}"


def listed(names: Iterable[str], most: int = 12, word: str = "and") -> str:
    """Quote names for a message, as in "'a', 'b' and 'c'"."""
    return _series(
        pl.Series([repr(_shortened(name)) for name in names], dtype=pl.String), most, word
    )


def _shortened(name: str) -> str:
    return name if len(name) <= 60 else f"{name[:57]}..."


def _series(items: pl.Series, most: int, word: str = "and") -> str:
    words = [str(item) for item in items.head(most)]
    if len(items) > most:
        words.append(f"{len(items) - most:,} more")
    return f" {word} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
