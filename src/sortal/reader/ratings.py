"""Many people's ratings, from a table with a row for each."""

from pathlib import Path

import polars as pl

from sortal.base.errors import InputError
from sortal.base.files import StrPath
from sortal.corpus.label_cells import as_strings
from sortal.corpus.names import fold
from sortal.corpus.reader import Reader
from sortal.corpus.table import Table, listed

_USUAL = {
    "user": ("user", "person", "reader", "customer", "member", "name"),
    "item": ("item", "movie", "film", "book", "product", "article", "address", "url", "title"),
    "rating": ("rating", "stars", "score", "liked", "like", "vote"),
}
_WORDS = {"like": "5", "yes": "5", "true": "5", "dislike": "1", "no": "1", "false": "1"}


def read_ratings(
    path: StrPath, sheet: str | None = None, encoding: str | None = None, **named: str | None
) -> pl.DataFrame:
    """The columns user, item and rating. `named` says which they are, unless their headers do."""
    reader = Reader(path, False, sheet=sheet, encoding=encoding)
    usual = (name + end for names in _USUAL.values() for name in names for end in ("", "id", "_id"))
    reader.expect(*filter(None, named.values()), *usual)
    ratings = pl.concat(_ratings(table, reader.path, named) for table in reader.tables(whole=True))
    if ratings.is_empty():
        raise InputError(f"{path} has no rating in any row. Name its column with --rating-column.")
    return ratings


def _ratings(table: Table, path: Path, named: dict[str, str | None]) -> pl.DataFrame:
    headers = {role: _header(table, path, role, named.get(role)) for role in _USUAL}
    cells = {
        role: as_strings(table.frame[name], " ", path) for role, name in headers.items() if name
    }
    frame = pl.DataFrame(cells).select(pl.all().fill_null("").str.strip_chars())
    is_header = pl.all_horizontal(pl.col(role) == str(headers[role]).strip() for role in cells)
    blank = pl.col("rating") == "" if "rating" in cells else pl.all_horizontal(pl.all() == "")
    skipped = frame.select(is_header | blank).to_series()
    given = pl.col("rating") if "rating" in cells else pl.lit("1")  # a list of likes
    given = given.str.to_lowercase().replace(_WORDS).str.replace(",", ".", literal=True)
    frame = frame.with_columns(rating=given.cast(pl.Float64, strict=False))
    is_whole = pl.col("rating").is_finite() & (pl.col("user") != "") & (pl.col("item") != "")
    if (bad := ~frame.select(is_whole.fill_null(False)).to_series() & ~skipped).any():
        raise InputError(
            f"{path} lacks a user, an item or a number for the rating in {table.name_rows(bad)}."
        )
    return frame.filter(~skipped)


def _header(table: Table, path: Path, role: str, named: str | None) -> str | None:
    def plain(name: str) -> str:
        return fold(name) if named else "".join(filter(str.isalpha, fold(name))).removesuffix("id")

    columns = table.frame.columns
    found = [
        c
        for name in ([named] if named else _USUAL[role])
        for c in columns
        if plain(c) == fold(name)
    ]
    # A separator at the end of each line leaves a column with neither a name nor a cell.
    width = sum(bool(own.count()) or not own.name.startswith("column_") for own in table.frame)
    if found or (role == "rating" and not named and width == 2):
        return next(iter(found), None)
    raise InputError(
        f"{path} has no column {named or role!r}. Its columns: {listed(columns)}. "
        f"Name it with --{role}-column."
    )
