import pytest

from sortal.corpus.descriptions import read_descriptions


@pytest.mark.parametrize(
    "expected",
    [
        {"billing": "Invoices and refunds", "delivery": "Parcels that are late or lost"},
        {"feedback": "Praise, or a complaint about us", "bug": "It crashes"},
        {"bug": "It crashes at some point", "question": "Feedback", "other": "The rest"},
        {"card_arrival": "", "fees": "", "lost_card": ""},
    ],
)
def test_no_label_is_taken_for_a_header(write, caplog, expected):
    rows = "".join(f"{name};{text}".rstrip(";") + "\n" for name, text in expected.items())
    assert read_descriptions(write("labels.csv", rows)) == expected
    assert "its first row is a label too" in caplog.text
