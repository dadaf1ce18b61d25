"""Which of a spreadsheet's first rows is its header, if any is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sortal.corpus.names import BODY, ID, LABEL, TITLE, ends_in, fold, is_called
from sortal.corpus.table import Source

SAMPLE_ROWS = 300
_MOST_TITLE_ROWS = 30
_USUAL = BODY + TITLE + LABEL + ID
# Up to three words, with a letter among them, and not a sentence.
_NAME = re.compile(r"(?=.*[^\W\d])(?=.{1,30}$)\S+(?: \S+){0,2}(?<![.!?。！？])")

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    first_data_row: int
    """The number of rows above the data, so 0 if there is no header."""
    cells: Row = ()
    known: int = 0
    """How many of the cells are usual or expected names."""

    def names(self, width: int) -> list[str]:
        """A distinct name for each column. One without a header is `column_1` and so on."""
        names: list[str] = []
        for number, cell in enumerate([*self.cells, *[""] * width][:width], start=1):
            name = cell if cell.strip() else f"column_{number}"
            while name in names:
                name = f"{name}_{number}"
            names.append(name)
        return names

    @property
    def notes(self) -> tuple[str, ...]:
        if not self.cells:
            return ("Found no header, so the columns are called column_1 and so on.",)
        if self.first_data_row > 1 or not self.known:
            return (f"Took row {self.first_data_row} as the header.",)
        return ()


def find_header(rows: Sequence[Row], source: Source) -> Header:
    """Look past titles and blank rows for a row of names. `rows` are the table's first."""
    expected = [fold(name) for name in source.expected]
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    widths = sorted(filter(None, filled))
    if not widths or not source.may_have_header:
        return Header(0)
    # A title fills a cell or two, while a header fills most columns.
    full = widths[len(widths) * 3 // 4] // 2 + 1
    first_full = next(number for number, count in enumerate(filled) if count >= full)

    def known(number: int) -> int:
        return sum(
            (is_called(cell, _USUAL) or fold(cell) in expected) and not _recurs(rows, number, place)
            for place, cell in enumerate(rows[number])
            if 0 < len(cell) < 300
        )

    def follows_title(number: int) -> bool:
        # In a single column the rows above may as well be documents, and "Feedback" one more.
        is_sure = widths[-1] > 1 or any(fold(cell) in (*expected, "text") for cell in rows[number])
        return is_sure and number > first_full and not filled[number - 1]

    candidates = [
        Header(number + 1, rows[number], count)
        for number in range(min(len(rows), _MOST_TITLE_ROWS))
        if (count := known(number)) > 1
        or (count and (number == first_full or follows_title(number)))
    ]
    if candidates:
        return max(candidates, key=lambda header: header.known)
    if _reads_as_names(rows, first_full):
        return Header(first_full + 1, rows[first_full])
    return Header(0)


def _recurs(rows: Sequence[Row], number: int, place: int) -> bool:
    """Whether a cell comes again in its column, as a label does. A repeated header is no sign."""
    row = rows[number]
    return any(
        other[place : place + 1] == row[place : place + 1] and other != row
        for other in rows[number + 1 :]
    )


def _reads_as_names(rows: Sequence[Row], number: int) -> bool:
    cells = {place: cell.strip() for place, cell in enumerate(rows[number]) if cell.strip()}
    if list(cells.values()) == [str(place) for place in range(max(len(cells), 2))]:
        return True  # pandas numbers the columns that have no names
    if any(_recurs(rows, number, place) for place in cells):
        return False
    names = [cell for cell in cells.values() if _NAME.fullmatch(cell)]
    if len(cells) == 1:
        # With no other column to tell by, a short first document must not be lost as a header.
        return any(ends_in(name, _USUAL) or "_" in name for name in names)
    # A survey's columns are headed by its questions.
    questions = [cell for cell in cells.values() if cell.endswith("?")]
    return len(names) == len(cells) or len(questions) > 1 or any(ends_in(n, _USUAL) for n in names)
