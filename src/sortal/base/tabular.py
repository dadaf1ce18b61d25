"""Results as data frames, and as the same tables in a terminal, a notebook and a page."""

import html
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from sortal.base.wording import printable

if TYPE_CHECKING:
    import polars as pl


class Display(NamedTuple):
    """A table for people."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    align: str = "<"  # < or > for the first columns. The rest hold figures, and go to the right
    title: str = ""
    note: str = ""

    def lines(self) -> list[str]:
        from rich.cells import cell_len

        rows = [list(map(printable, row)) for row in (self.header, *self.rows) if row]
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
        return [
            "  ".join(
                format(cell, f"{side}{width + len(cell) - cell_len(cell)}") if width else ""
                for cell, width, side in zip(row, widths, self._sides(row), strict=False)
            ).rstrip()
            for row in rows
        ]

    def html_table(self) -> str:
        def row(cells: Sequence[object], tag: str) -> str:
            sides = ("left" if side == "<" else "right" for side in self._sides(cells))
            written = (
                f'<{tag} style="text-align:{side}">{html.escape(printable(cell))}</{tag}>'
                for cell, side in zip(cells, sides, strict=False)
            )
            return f"<tr>{''.join(written)}</tr>"

        head = f"<thead>{row(self.header, 'th')}</thead>" * bool(self.header)
        return f"<table>{head}<tbody>{''.join(row(r, 'td') for r in self.rows)}</tbody></table>"

    def _sides(self, cells: Sequence[object]) -> str:
        return self.align.ljust(len(cells), ">")


class Tabular(ABC):
    columns: ClassVar[tuple[str, ...]] = ()  # where there may be no row to take them from

    @abstractmethod
    def rows(self) -> list[dict[str, Any]]:
        """The rows of the data frame."""

    @abstractmethod
    def displays(self) -> list[Display]: ...

    def to_frame(self) -> "pl.DataFrame":
        import polars as pl

        return pl.DataFrame(self._columns(), strict=False)

    def to_pandas(self) -> Any:
        import pandas

        return pandas.DataFrame(self._columns())

    def _columns(self) -> dict[str, list[Any]]:
        rows = self.rows()
        return {name: [row[name] for row in rows] for name in self.columns or rows[0]}

    def __str__(self) -> str:
        parts = ((each.title, *each.lines(), each.note) for each in self.displays())
        return "\n\n".join("\n".join(map(printable, filter(None, part))) for part in parts)

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        parts = (
            f"<p><b>{html.escape(each.title)}</b></p>" * bool(each.title)
            + f'<div style="max-height:28em;overflow:auto">{each.html_table()}</div>'
            + f"<p><small>{html.escape(each.note)}</small></p>" * bool(each.note)
            for each in self.displays()
        )
        return for_notebook("".join(parts))


def for_notebook(markup: str) -> str:
    """The classes keep a notebook from reading a text's dollar signs as mathematics."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{markup}</div>'
