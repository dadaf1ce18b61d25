import csv
import datetime
import io
import zipfile

import fastexcel
import polars as pl
import pytest
import xlsxwriter

from sortal.base.errors import InputError
from sortal.corpus import writing
from sortal.corpus.reading import read_batches
from sortal.corpus.writing import write_table

FORMATS = ["csv", "tsv", "xlsx", "parquet"]
FRAME = pl.DataFrame(
    {
        "id": ["007", "NA"],
        "text": ['a, "b"\n\tc', None],
        "tags": [["é", "b"], None],
        "meta": [{"n": 1}, {"n": None}],
        "day": [datetime.date(2024, 1, 2)] * 2,
        "big": [2**60 + 1, -5],
        "score": [0.5, None],
    }
)
CELLS = [
    ["007", 'a, "b"\n\tc', '["é","b"]', '{"n":1}', "2024-01-02", str(2**60 + 1), "0.5"],
    ["NA", "", "", '{"n":null}', "2024-01-02", "-5", ""],
]


def written(batches, format):
    file = io.BytesIO()
    write_table(iter(batches), file, format)
    return file.getvalue()


def cells(batches, format):
    data = written(batches, format)
    if format == "xlsx":
        sheet = fastexcel.read_excel(data).load_sheet(0, header_row=None, dtypes="string")
        return [list(row) for row in sheet.to_polars().fill_null("").rows()]
    delimiter = "\t" if format == "tsv" else ","
    return list(csv.reader(io.StringIO(data.decode(), newline=""), delimiter=delimiter))


@pytest.mark.parametrize("format", ["csv", "tsv", "xlsx"])
def test_batches_make_one_table(format):
    day = "2024-01-02 00:00:00" if format == "xlsx" else "2024-01-02"  # a workbook has real dates
    rows = [[*row[:4], day, *row[5:]] for row in CELLS]
    assert cells([FRAME, FRAME], format) == [FRAME.columns, *rows, *rows]


def test_parquet_keeps_types_and_order():
    batches = [FRAME.with_columns(n=pl.lit(number)) for number in range(12)]
    assert pl.read_parquet(written(batches, "parquet")).equals(pl.concat(batches))


def test_csv_formulas_are_defused():
    formulas = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "\t=1", "- item"]
    harmless = ["-5", "+3.2", "-1e-5", "-1,5", "-", "a=b", "'quoted"]
    rows = cells([pl.DataFrame({"=head": formulas + harmless})], "csv")
    assert [cell for (cell,) in rows] == [f"'{text}" for text in ["=head", *formulas]] + harmless


def test_xlsx_strings_stay_strings():
    texts = ["=1+1", "{=1+1}", "https://example.org", "007", "<r>a & b</r>", "\x1b[31m"]
    frame = pl.DataFrame({"text": texts})
    assert [cell for (cell,) in cells([frame], "xlsx")][1:] == texts
    sheet = zipfile.ZipFile(io.BytesIO(written([frame], "xlsx"))).read("xl/worksheets/sheet1.xml")
    assert not any(tag in sheet for tag in (b"<f>", b"<f ", b"<v>", b"<hyperlink"))


def test_excels_limits(monkeypatch):
    with pytest.raises(InputError, match=r"Row 3, column 1 .*\.csv"):
        written([pl.DataFrame({"text": ["a" * 32_767, "😍" * 16_384]})], "xlsx")
    monkeypatch.setattr(writing, "EXCEL_ROWS", 4)
    with pytest.raises(InputError, match="holds 4 rows"):
        written([FRAME, FRAME], "xlsx")


@pytest.mark.parametrize("format", FORMATS)
def test_a_readers_error_comes_through(format):
    def batches():
        yield FRAME
        raise InputError("row 9")

    with pytest.raises(InputError, match="row 9"):
        written(batches(), format)


@pytest.mark.parametrize("format", FORMATS)
def test_a_failed_write_raises_its_own_error(format):
    class Closed(io.RawIOBase):
        def write(self, data):
            raise BrokenPipeError

    with pytest.raises(BrokenPipeError):
        write_table([FRAME], Closed(), format)


def test_a_workbooks_cells_keep_their_kinds_in_a_mixed_column(tmp_path):
    day, time = datetime.datetime(2024, 3, 5, 10, 1), datetime.time(9, 30)
    columns = {
        "text": ["a", "b", "c", "d"],
        "amount": [0.1234567890123, "7", "n/a", 0],
        "due": [day, "2024-01-02", None, 3],
        "done": [True, "true", False, "soon"],
        "count": [True, 2, 3, 4],
        "at": [time] * 4,
        "code": ["1", "2", "007", "2024-01-02"],
    }
    with xlsxwriter.Workbook(
        path := tmp_path / "in.xlsx", {"default_date_format": "yyyy-mm-dd"}
    ) as book:
        sheet = book.add_worksheet()
        for place, (name, values) in enumerate(columns.items()):
            sheet.write_column(0, place, [name, *values])
    frames = [batch.frame for batch in read_batches(path)]

    def read_as(kind, data):
        return fastexcel.read_excel(data).load_sheet(0, dtypes=kind).to_polars().rows()

    for kind in ("string", "float", "boolean", "datetime"):
        assert read_as(kind, written(frames, "xlsx")) == read_as(kind, path)
    assert [row[1] for row in cells(frames, "csv")] == ["amount", "0.123456789", "7", "n/a", "0"]
    done = pl.read_parquet(written(frames, "parquet"))["done"]
    assert done.to_list() == ["true", "true", "false", "soon"]
