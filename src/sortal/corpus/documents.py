"""Texts in any Python container, as columns that hand UTF-8 buffers to the index."""

import sys
from collections.abc import Callable, Mapping, Sequence, Set
from functools import reduce
from itertools import chain
from numbers import Number
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from sortal.base import limits
from sortal.base.arrays import Array
from sortal.base.caching import cached_property
from sortal.base.errors import InputError
from sortal.base.sparse import Rows
from sortal.corpus.forks import polars_is_safe
from sortal.corpus.names import UNSEEN, main_field

if TYPE_CHECKING:
    import polars as pl

DEFAULT_FIELD = "text"
_LONG = 300  # characters, from which texts are quicker to encode one by one


class Marks(NamedTuple):
    """Terms that documents have beside their text: the rules that hold for them."""

    rows: Rows  # [document, mark]
    names: tuple[str, ...]  # a mark whose name is empty is no term


class Documents:
    """Documents with the same fields. The index calls one field of one document a part.

    The texts stay where they were: in Python lists, or in a Polars frame, from which no Python
    string is ever made.
    """

    def __init__(
        self,
        fields: tuple[str, ...],
        columns: "list[list[str]] | pl.DataFrame",
        sizes: Array,
        marks: Marks | None = None,
    ) -> None:
        self.fields = fields
        self.sizes = sizes  # characters in each document
        self.marks = marks
        self._columns = columns

    def __len__(self) -> int:
        return len(self.sizes)

    def take(self, rows: slice | Array) -> "Documents":
        columns = self._columns
        if not isinstance(columns, list):
            columns = columns[rows]
        elif isinstance(rows, slice):
            columns = [column[rows] for column in columns]
        else:
            columns = [[column[row] for row in rows.tolist()] for column in columns]
        marks = self.marks and self.marks._replace(rows=self.marks.rows.take(rows))
        return Documents(self.fields, columns, self.sizes[rows], marks)

    def only(self, fields: Sequence[str]) -> "Documents":
        if (fields := tuple(fields)) == self.fields:
            return self
        places = list(map(self.fields.index, fields))
        if isinstance(self._columns, list):
            return _from_lists(fields, [self._columns[place] for place in places])
        return _from_polars(fields, list(map(self._columns.to_series, places)))

    def with_blanks(self, fields: tuple[str, ...]) -> "Documents":
        columns = [*map(self.column, self.fields), *[[""] * len(self)] * len(fields)]
        return Documents(self.fields + fields, columns, self.sizes) if fields else self

    def visible(self) -> "Documents":
        """As a reader sees them: without a message's other headers, or its markup."""
        return self.only([field for field in self.fields if field not in UNSEEN] or self.fields)

    def rewritten(self, change: Callable[[str], str], but: Sequence[str] = ()) -> "Documents":
        """`change` keeps a text's length."""
        columns = [
            self.column(field) if field in but else list(map(change, self.column(field)))
            for field in self.fields
        ]
        return Documents(self.fields, columns, self.sizes)

    def marked(self, marks: Marks) -> "Documents":
        return Documents(self.fields, self._columns, self.sizes, marks)

    def column(self, field: str) -> list[str]:
        return self.only([field]).parts()

    def parts(self) -> list[str]:
        """Every field of the first document, then of the second, and so on."""
        columns = self._columns
        if not isinstance(columns, list):
            columns = [column.to_list() for column in columns]
        return columns[0] if len(columns) == 1 else list(chain(*zip(*columns, strict=True)))

    def texts(self) -> list[str]:
        """Each document as one text, with a line break between its fields."""
        parts, count = self.parts(), len(self.fields)
        return [
            "\n".join(filter(None, parts[at : at + count])) for at in range(0, len(parts), count)
        ]

    @cached_property
    def utf8(self) -> Array:
        """The parts as one buffer, each ended by a NUL. A NUL within a text becomes a space."""
        are_strings = isinstance(self._columns, list) or not len(self)
        joined = self._joined_strings if are_strings else self._joined_frame
        buffer = np.frombuffer(joined(replace_nul=False), np.uint8)
        if len(buffer) - np.count_nonzero(buffer) != len(self) * len(self.fields):
            return np.frombuffer(joined(replace_nul=True), np.uint8)
        return buffer

    def _joined_strings(self, replace_nul: bool) -> bytes:
        parts = self.parts()
        if replace_nul:
            parts = [part.replace("\0", " ") for part in parts]
        # Joined as one string, long texts would all be widened by one wide character.
        if len(parts) > 1 and self.sizes.sum() > _LONG * len(parts):
            return b"\0".join([*[part.encode("utf-8", "surrogatepass") for part in parts], b""])
        return "\0".join([*parts, ""]).encode(errors="surrogatepass")

    def _joined_frame(self, replace_nul: bool) -> bytes:
        import polars as pl

        frame = cast("pl.DataFrame", self._columns)
        if replace_nul:
            frame = frame.select(pl.all().str.replace_all("\0", " ", literal=True))
        if frame.width > 1:
            frame = frame.select(pl.concat_str(pl.all(), separator="\0"))
        joined: bytes = frame.to_series().str.join("\0").cast(pl.Binary).item()
        return joined + b"\0"

    def blank(self) -> Array:
        """Which documents hold nothing but white space."""
        if isinstance(self._columns, list):
            filled = [
                np.fromiter((text != "" and not text.isspace() for text in column), bool, len(self))
                for column in self._columns
            ]
        else:
            filled = [column.str.contains(r"[^\s\x1c-\x1f]").to_numpy() for column in self._columns]
        blank: Array = ~np.any(filled, axis=0)
        return blank


def as_documents(texts: Any, fields: tuple[str, ...] | None = None) -> Documents:
    """Accept strings or mappings in any iterable, or a NumPy, pandas, Polars or Arrow container.

    `fields` are those that a model was trained on. Texts with named fields must have them all.
    """
    if isinstance(texts, Documents) and fields in (None, texts.fields):
        return texts
    named = _columns_of(texts)
    if isinstance(named, dict):
        fields = fields or tuple(named)
        columns = _chosen(named, fields)
    else:
        fields = fields or (DEFAULT_FIELD,)
        main = main_field(fields) if len(fields) > 1 else fields[0]
        columns = [named if field == main else [""] * len(named) for field in fields]
    if all(map(_is_polars, columns)) and polars_is_safe():
        documents = _from_polars(fields, columns)
    else:
        documents = _from_lists(fields, [to_list(column) for column in columns])
    refuse_long(documents.sizes, "Document {}".format)
    return documents


def refuse_long(sizes: Array, name: Callable[[int], str]) -> None:
    if len(sizes) and sizes.max() > limits.DOCUMENT_CHARACTERS:
        raise InputError(
            f"{name(int(sizes.argmax()))} has {sizes.max():,} characters, and the limit is "
            f"{limits.DOCUMENT_CHARACTERS:,}. Split it or cut it short."
        )


def concatenated(first: Documents, second: Documents) -> Documents:
    parts, count = first.parts() + second.parts(), len(first.fields)
    columns = [parts[at::count] for at in range(count)]
    return Documents(first.fields, columns, np.append(first.sizes, second.sizes))


def one_document(text: Any, fields: tuple[str, ...]) -> Documents:
    """A batch of one, skipping what costs a short text more than its scoring."""
    if type(text) is str and len(fields) == 1 and len(text) <= limits.DOCUMENT_CHARACTERS:
        return Documents(fields, [[text]], np.array([len(text)]))
    if isinstance(text, list | tuple):
        raise InputError("Give one document here. For several, use predict or categorize_all.")
    return as_documents([text], fields)


def to_list(column: Any) -> list[Any]:
    """The Python values of any one-dimensional container, with None for pandas' missing values."""
    if isinstance(column, list):
        return column
    if hasattr(column, "isna"):
        column = column.to_numpy(dtype=object, na_value=None)
    for name in ("to_pylist", "tolist", "to_list"):
        if hasattr(column, name):
            values: list[Any] = getattr(column, name)()
            return values
    return list(column)


def _columns_of(texts: Any) -> Any:
    """Columns by name where the texts have named fields, otherwise their one column."""
    if isinstance(texts, Documents):
        parts, count = texts.parts(), len(texts.fields)
        return {name: parts[at::count] for at, name in enumerate(texts.fields)}
    if type(texts).__module__.startswith("pyarrow"):
        texts = _from_arrow(texts)
    if hasattr(texts, "columns"):
        return {str(name): texts[name] for name in texts.columns}
    if isinstance(texts, str | bytes | Set) or not hasattr(texts, "__iter__"):
        raise InputError(
            f"Texts must be a list or a column, not {type(texts).__name__}. "
            "For one text, pass [text]."
        )
    if isinstance(texts, Mapping):
        return _checked_columns(texts)
    if _is_polars(texts) and not texts.dtype.is_nested():
        return texts
    if getattr(texts, "ndim", 1) == 2 and texts.shape[1] == 1:
        texts = texts[:, 0]
    values = to_list(texts)
    return _Records(values) if values and isinstance(values[0], Mapping) else values


def _from_arrow(texts: Any) -> Any:
    import polars as pl

    try:  # Arrow takes its buffers on trust, and the scanner needs valid UTF-8
        texts.validate(full=True)
    except ValueError as error:
        raise InputError(f"The Arrow data is damaged: {error}.") from None
    if hasattr(texts, "column_names"):
        return pl.DataFrame(texts) if polars_is_safe() else texts.to_pydict()
    return pl.Series(texts) if polars_is_safe() else texts


def _checked_columns(texts: Mapping[Any, Any]) -> dict[str, Any]:
    if any(isinstance(column, str) or not hasattr(column, "__len__") for column in texts.values()):
        raise InputError("Texts must be a list or a column. For one document, pass [document].")
    if len({len(column) for column in texts.values()}) != 1:
        raise InputError("The columns of texts must all have the same length.")
    return {str(name): column for name, column in texts.items()}


class _Records(dict[str, Any]):
    """A list of mappings seen as columns, each made only if it is asked for."""

    def __init__(self, records: Sequence[Any]) -> None:
        for row, record in enumerate(records):
            if not isinstance(record, Mapping):
                raise InputError(f"Document {row} is not a mapping of fields, as the first is.")
        super().__init__(dict.fromkeys(chain.from_iterable(records)))
        self._records = records

    def __getitem__(self, name: str) -> list[Any]:
        for row, record in enumerate(self._records):
            if name not in record:
                raise InputError(f"Document {row} has no field {name!r}. Pass '' if it is blank.")
        return [record[name] for record in self._records]


def _chosen(named: dict[str, Any], fields: tuple[str, ...]) -> list[Any]:
    # Plain strings have no name to match, so any frame with just one column can stand for them.
    is_frame = not isinstance(named, _Records)
    if is_frame and len(named) == len(fields) == 1 and DEFAULT_FIELD in (*named, *fields):
        return [named[next(iter(named))]]
    if not fields or not all(isinstance(name, str) for name in fields):
        raise InputError("Documents need at least one field, and fields are named by strings.")
    if missing := [name for name in fields if name not in named and name not in UNSEEN]:
        raise InputError(
            f"The model needs the field {missing[0]!r}, and the documents have only "
            f"{', '.join(map(repr, named)) or 'empty mappings'}."
        )
    return [named[n] if n in named else [""] * len(named[next(iter(named))]) for n in fields]


def _is_polars(column: Any) -> bool:
    return "polars" in sys.modules and isinstance(column, sys.modules["polars"].Series)


def _from_polars(fields: tuple[str, ...], columns: "list[pl.Series]") -> Documents:
    import polars as pl

    if any(column.dtype != pl.String for column in columns):
        return _from_lists(fields, [column.to_list() for column in columns])
    frame = pl.DataFrame({str(at): column.fill_null("") for at, column in enumerate(columns)})
    sizes = (column.str.len_chars().to_numpy().astype(np.int64) for column in frame)
    return Documents(fields, frame, reduce(np.add, sizes))


def _from_lists(fields: tuple[str, ...], columns: list[list[Any]]) -> Documents:
    columns = [
        column if set(map(type, column)) <= {str} else list(map(_text, column, range(len(column))))
        for column in columns
    ]
    sizes = (np.fromiter(map(len, column), np.int64, len(column)) for column in columns)
    return Documents(fields, columns, reduce(np.add, sizes))


def is_missing(value: Any) -> bool:
    """None, NaN, or pandas' NA or NaT."""
    if isinstance(value, Number):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def _text(value: Any, row: int) -> str:
    if is_missing(value):
        return ""
    if isinstance(value, str | Number):
        return str(value)
    cure = " Decode it first." if isinstance(value, bytes) else ""
    raise InputError(f"Document {row} is {type(value).__name__}, not text.{cure}")
