import email.header
import re
from codecs import BOM_UTF8
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import sortal
from sortal import Classifier
from sortal.base import limits

RULES = Path(__file__).parents[2] / "examples" / "spam.rules"
SPAM = (
    b"Message-ID: <1@example.org>\nFrom: 1234567a@example.org\nSubject: GENERIC VIAGRA NOW\n\n"
    b"Cheap pills.\nX-Spam-Flag: NO\n"
)
HAM = b"Message-ID: <2@example.org>\nFrom: ann@example.org\nSubject: Lunch\n\nAt noon?"
OURS = re.compile(rb"(?m)^X-(Sortal-Label|Spam-Flag|Spam-Status): .*\n(\t.*\n)*")


@pytest.fixture(scope="module")
def by_rules():
    return Classifier(rules=RULES).fit_rules()


@pytest.fixture
def mail(run, by_rules):
    by_rules.save("m")
    return lambda message, *more: run("mail", "m", *more, stdin=message)


def test_headers_are_as_spamassassin_writes_them(mail, by_rules):
    done = mail(SPAM)
    headers = email.message_from_string(done.out)
    assert (done.status, headers["X-Sortal-Label"], headers["X-Spam-Flag"]) == (0, "spam", "YES")
    assert re.sub(r",\s+(?=[A-Z])", ",", headers["X-Spam-Status"]).split()[:4] == [
        *("Yes,", "score=7.5", "required=5.0"),
        "tests=FROM_STARTS_WITH_DIGITS,GENERIC_VIAGRA,SUBJECT_ALL_CAPITALS",
    ]
    assert by_rules.model_id in headers["X-Spam-Status"]
    assert done.out.encode().endswith(SPAM)
    headers = email.message_from_string(mail(HAM).out)
    assert (headers["X-Sortal-Label"], headers["X-Spam-Flag"]) == ("ham", None)
    assert headers["X-Spam-Status"].startswith("No, score=0.0 required=5.0 tests=none")


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_forged_headers_go_and_the_envelope_stays_first(by_rules, newline):
    envelope = b"From a@example.org Mon Jan  1 00:00:00 2024\n"
    forged = b"x-spam-flag : NO\nX-SORTAL-LABEL: ham,\n\tmore\nX-Spam-Status: No\n"
    clean = by_rules.filter_mail((envelope + SPAM).replace(b"\n", newline))
    message = envelope + SPAM.replace(b"Subject", forged + b"Subject")
    assert by_rules.filter_mail(message.replace(b"\n", newline)) == clean
    assert by_rules.filter_mail(clean) == clean
    assert clean.startswith(envelope[:-1] + newline + b"X-Sortal-Label: spam" + newline)
    assert clean.count(b"\n") == clean.count(newline)


def test_a_line_that_only_looks_blank_hides_no_header(by_rules):
    message = SPAM.replace(b"\n\n", b"\n\r\nX-Spam-Status: No\n\n")
    assert b"Status: No" not in by_rules.filter_mail(message)


PIECES = [b"\n", b"\r\n", b"\r", b" ", b"From ", b"To: a", b"Content-Type: text/html", b"\xff\0"]


@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=9), max_size=12).map(b"".join))
@example(message=BOM_UTF8)
def test_any_bytes_pass_whole(by_rules, message):
    out = by_rules.filter_mail(message := message + b"x")
    mark = BOM_UTF8 * message.startswith(BOM_UTF8)  # which stays first
    assert mark + OURS.sub(b"", out.removeprefix(mark)) == message != out


@pytest.mark.parametrize(
    "arguments", [["missing"], ["m", "--bad"], [], ["m", "--for-label", "none"], [RULES]]
)
def test_a_failure_passes_the_message_on(run, mail, arguments):
    done = run("mail", *arguments, stdin=SPAM)
    assert (done.status, done.out, done.err[:6]) == (75, SPAM.decode(), "Error:")


def test_so_do_a_crash_and_a_message_past_the_limit(mail, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(limits, "RECORD_SIZE", 20)
        assert mail(SPAM)[:2] == (75, SPAM.decode())
    monkeypatch.setattr(Classifier, "filter_mail", lambda *_: 1 / 0)
    assert mail(SPAM)[:2] == (75, SPAM.decode())


def test_a_label_stays_text_and_another_filters_verdict_stays():
    label = "Büro\nBcc: x@example.org"
    classifier = Classifier(tune=False).fit(["lunch", "other"], [label, "not spam"])
    headers = email.message_from_bytes(classifier.filter_mail(b"X-Spam-Flag: YES\n" + HAM))
    assert str(
        email.header.make_header(email.header.decode_header(headers["X-Sortal-Label"]))
    ) == label.replace("\n", " ")
    assert (headers["Bcc"], headers.get_all("X-Spam-Flag"), headers["X-Spam-Status"]) == (
        None,
        ["YES"],
        None,
    )


def test_a_rule_may_name_any_header(run, write):
    run("train", "--rules", write("a.rules", "lists: List-Id:cats\notherwise: inbox"), "-o", "m")
    for message, label in (
        (b"List-ID: <cats.example.org>\n" + HAM, "lists"),
        (HAM + b" cats", "inbox"),
    ):
        assert f"X-Sortal-Label: {label}\n" in run("mail", "m", stdin=message).out
        assert run("predict", "m", write("m.eml", message)).lines[0]["labels"] == [label]


def folder(write, headers=b""):
    for n in range(8):
        write(f"mail/Junk/{n}.eml", headers + SPAM + b"offer%d" % n)
        write(f"mail/Inbox/{n}.eml", HAM + b" note%d" % n)


def test_no_verdict_is_learned(run, write):
    folder(write)
    run("train", "mail", "-o", "clean")
    verdicts = b"X-Spam-Flag: YES\nX-Sortal-Label: Junk\nX-Gmail-Labels: Spam\nX-Rspamd-Score: 9\n"
    folder(write, verdicts)
    run("train", "mail", "-o", "stamped")
    assert Path("stamped").read_bytes() == Path("clean").read_bytes()
    assert "X-Spam-Flag: YES" in run("mail", "clean", stdin=SPAM).out


def test_single_messages_are_learned_and_forgotten(run, write):
    folder(write)
    run("train", "mail", "-o", "m", "--method", "multinomial-nb", "--no-tune")
    before, message = Path("m").read_bytes(), HAM.replace(b"noon", b"dusk")
    assert run("learn", "m", "--for-label", "junk", stdin=message).status == 0
    assert sortal.load("m").model.summary.label_counts == [8, 9]
    write("stamped.eml", run("mail", "m", stdin=message).out)
    assert "has not learned" in run("forget", "m", "stamped.eml", "--for-label", "Inbox").err
    assert run("forget", "m", "stamped.eml", "--for-label", "Junk").status == 0
    assert Path("m").read_bytes() == before
    several = b"From a Mon\n" + HAM + b"\n\nFrom b Mon\n" + HAM
    assert "several messages" in run("learn", "m", "--for-label", "Junk", stdin=several).err


def test_the_default_takes_a_correction(run, write):
    folder(write)
    run("train", "mail", "-o", "m")
    message = HAM.replace(b"At noon?", b"Our newsletter, with coupons")
    assert "X-Sortal-Label: Inbox" in run("mail", "m", stdin=message).out
    run("learn", "m", "-", "--for-label", "Junk", stdin=message)
    assert "X-Sortal-Label: Junk" in run("mail", "m", stdin=message).out
