import pytest
import xlsxwriter

from sortal.corpus.table import Source


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a file below `tmp_path`, exactly as given."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def workbook(tmp_path):
    """Write a workbook with a sheet of rows for each keyword."""

    def workbook(**sheets):
        path = tmp_path / "book.xlsx"
        with xlsxwriter.Workbook(path) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
        return path

    return workbook


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(Source, "batch_bytes", 500)
