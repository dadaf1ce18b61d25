import re
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sortal
from sortal import Classifier, OptionError
from sortal.base import container
from sortal.corpus.masks import Masks
from sortal.corpus.quotes import without_quotes
from sortal.index.numbers import masked, masked_text

FORMS = [
    "{}{}{}",
    "{} {} {}",
    "{}-{}-{}",
    "({}) {}\u2013{}",
    "{}.{}/{}",
    "ref{}\xa0{}\n{}",
    "+{}  -  {}    {}",
]
SCRIPTS = [
    str.maketrans("0123456789", "".join(map(chr, range(z, z + 10))))
    for z in (48, 0xFF10, 0x660, 0x966)
]


def stored_terms(classifier, path):
    classifier.save(path)
    sections = container.read(path, lambda opened: opened).sections
    return b" ".join(
        array.tobytes() for name, array in sections.items() if "spellings" in name
    ).decode()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"tune": False, "method": "multinomial-nb", "char_ngrams": 5},
        {"method": "knn"},
        {"method": "tree", "prune": False},
        {"tokenizer": str.split},
        {"stem": "english"},
    ],
)
def test_no_digit_of_a_long_number_is_stored(tmp_path, options):
    random = np.random.default_rng(0)
    numbers = [
        FORMS[n % 7].format(*random.integers(100, 9999, 3)).translate(SCRIPTS[n % 4])
        for n in range(60)
    ]
    texts = [f"{'card' if n % 2 else 'call'} {number}, please" for n, number in enumerate(numbers)]
    classifier = Classifier(**options).fit(texts[:40], ["phone", "card"] * 20)
    if options.get("method") not in ("knn", "tree"):
        classifier.learn(texts[40:], ["phone", "card"] * 10)
    assert not any(map(str.isdigit, stored_terms(classifier, tmp_path / "m")))
    exposed = Classifier(mask_numbers=False, **options).fit(texts, ["phone", "card"] * 30)
    assert any(map(str.isdigit, stored_terms(exposed, tmp_path / "m")))


def test_the_shape_is_a_term_and_short_numbers_stay():
    texts = ["it is 4111111111111111", "it is 555-0199", "it is 404"]
    classifier = Classifier(tune=False).fit(texts, ["card", "phone", "error"])
    text = "é 5500 0000-0000 0004 is"
    assert classifier.predict([text, "123 4567", "404"]).tolist() == ["card", "phone", "error"]
    terms = {term.term: term.spans[0] for term in classifier.explain(text).terms}
    assert terms == {"#" * 16: (2, 18, "text"), "is": (22, 24, "text")}


@given(st.text(st.sampled_from("0123456789 -.a\n٣３é@>") | st.characters(exclude_characters="\0")))
def test_nothing_moves(text):
    utf8 = np.frombuffer(f"{text}\0".encode(errors="surrogatepass"), np.uint8)
    assert len(masked(utf8).tobytes().decode(errors="surrogatepass")) == len(text) + 1
    assert len(without_quotes(text)) == len(Masks([r"\d.", "a+"])(text)) == len(text)


def test_addresses_and_patterns_are_masked_in_training_learning_and_prediction(
    run, write, tmp_path
):
    def rows(name):
        return "".join(
            f"{'pay' if n % 2 else 'box'} from {name}{n}.q@zjw.qx for KZ-{n}Q,{n % 2}\n"
            for n in range(20)
        )

    write("t.csv", "text,label\n" + rows("jq"))
    write("more.csv", "text,label\n" + rows("zé"))
    assert "mail addresses" in run("train", "t.csv", "--mask", r"KZ-\w+", "-o", "m").out
    run("learn", "m", "more.csv")
    classifier = sortal.load("m")
    assert not set("jqzw@0123456789") & set(stored_terms(classifier, tmp_path / "again"))
    assert classifier.categorize("pay box@pay.box KZ-box12") == classifier.categorize(
        "pay aaa@bbb.ccc KZ-99999"
    )
    assert run("train", "--mask", "t.csv", "-o", "m", "--json").json["mask"] is True
    with pytest.raises(OptionError, match="mask: The regular expression"):
        Classifier(mask="(").fit(["a", "b"], [0, 1])


def test_a_pattern_does_not_break_up_a_long_number(tmp_path):
    classifier = Classifier(tune=False, mask=r"\b867\b").fit(["a 555-867-5309", "b"], [0, 1])
    assert "5" not in stored_terms(classifier, tmp_path / "m")


def test_rules_see_what_masks_hide():
    classifier = Classifier(tune=False, mask=True, rules="vip: /boss@/ or 12345678\n")
    classifier.fit(["a", "b"], ["x", "y"])
    assert classifier.predict(["a boss@example.org", "a 12345678"]).tolist() == ["vip", "vip"]


@pytest.mark.parametrize(
    "rest",
    [
        "\n> old\n>> older",
        "\n\nOn Mon, 3 Jun 2024 at 09:00, Ann <ann@example.org>\nwrote:\n\n> old",
        "\r\n\r\nOn 3/6/24, Ann wrote:\r\nold\r\nolder",
        " On Mon, Ann wrote: > old > older",
        "\n\nAm 03.06.2024 um 09:00 schrieb Ann:\n> alt",
        "\n-----Original Message-----\nFrom: Ann\nold",
        "\n\nFrom: Ann\nSent: Monday\nTo: Help\n\nold",
        "\n-- \nAnn Lee",
        "\n\nKind regards,\nAnn Lee\nExample Ltd.\n555 0199",
        "\n\nSent from my phone",
        "\n\nThanks,\nAnn\n\nAnn wrote:\n> old",
    ],
)
def test_quotes_and_signatures_go(rest):
    assert without_quotes(f"Still broken.{rest}").strip() == "Still broken."


@pytest.mark.parametrize(
    "text",
    [
        "> only a quote",
        "On Monday I wrote:\nplease refund it",
        "Hello\nThanks\nbut the parcel is still missing.",
        "It takes > 3 days -- why?",
        "Hello,\n\nThank you.\n\nI was charged twice for my order\nand my lawyer will call",
        "Hi\nThanks\nmy card was stolen\nplease block it",
        "Booking change\nFrom: London\nDate: 3 May\nI want a refund",
        "Hi team\nOn 3 May your agent wrote the following to me:\nno refund",
        "FYI\n---- Forwarded message ----\nFrom: a@example.org\nDate: 3 May\nTo: b\n\nrefund",
    ],
)
def test_the_writers_own_words_stay(text):
    assert without_quotes(text) == text


def test_an_answer_between_quotes_stays():
    assert without_quotes("On 3 Jun, Ann wrote:\n> a\nyes\n> b\nno").split() == ["yes", "no"]


def test_quotes_are_stripped_when_predicting_too(tmp_path):
    texts = ["my fee\n> zebra parcel", "my parcel\n> zebra fee"]
    Classifier(tune=False, strip_quotes=True).fit(texts, ["bank", "post"]).save(tmp_path / "m")
    classifier = sortal.load(tmp_path / "m")
    assert "zebra" not in classifier.model.index.feature_names()
    text = "> parcel parcel\nfee"
    assert classifier.categorize(text) == classifier.categorize("fee")
    assert classifier.explain(text).terms[0].spans == [(16, 19, "text")]


ZEROS = [48, 0x660, 0x6F0, *range(0x966, 0xDE7, 0x80), 0xE50, 0xED0, 0xF20, 0x1040, 0x17E0, 0xFF10]
DIGIT = "[" + "".join(f"{chr(zero)}-{chr(zero + 9)}" for zero in ZEROS) + "]"
LONG_NUMBER = re.compile(f"{DIGIT}(?:[-. \xa0\u2013]{{0,8}}{DIGIT}){{5,}}")


def masked_by_pattern(text):
    def shape(number):
        return ("ø" * min(len(re.findall(DIGIT, number[0])), 20)).ljust(len(number[0]))

    return LONG_NUMBER.sub(shape, text)


@pytest.mark.parametrize("zero", ZEROS, ids=hex)
def test_a_number_is_masked_wherever_it_stands_in_a_block(zero):
    for before, after, digits in product(range(135), ("", "x", "x" * 70), (5, 6)):
        text = "a" * before + chr(zero + 9) * digits + after
        assert masked_text(text) == masked_by_pattern(text)


def test_long_texts_are_masked_as_by_a_regular_expression():
    random = np.random.default_rng(0)
    pieces = [*"0123456789" * 3, *"aZ@[`{ -.\xa0\u2013,\0éخก日😀", " " * 7, "word" * 9]
    pieces += [chr(zero + 7) for zero in ZEROS]
    for size in random.integers(400, size=1000):
        text = "".join(pieces[at] for at in random.integers(len(pieces), size=size))
        assert masked_text(text) == masked_by_pattern(text)
