import unicodedata

import numpy as np
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from sortal import InputError, OptionError, Vectorizer
from sortal.corpus.documents import as_documents
from sortal.index import language, unicode
from sortal.index.terms import Terms
from tools import unicode_tables


def terms(text, **options):
    return Vectorizer(**options).fit([text]).get_feature_names_out().tolist()


def tokens(text, locate=False, **options):
    return Terms(**options).tokens(as_documents([text]), locate)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It’s a dog's life", ["it", "s", "a", "dog", "life"]),
        ("आधुनिक हिन्दी", ["आधुनिक", "हिन्दी"]),
        ("ok 😡👍🏽", ["ok", "😡", "👍", "🏽"]),
        ("🇩🇪🇫🇷", ["🇩🇪", "🇫🇷"]),
        ("阴天 ok", ["阴", "天", "ok", "阴天"]),
        ("한국어 문장", ["한국어", "문장"]),
        ("a\0b \ud800c\nd", ["a", "b", "c", "d"]),
        ("soft\xadware™ snake_case 007", ["software", "™", "snake_case", "007"]),
    ],
)
def test_words(text, expected):
    assert terms(text) == expected


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("café", "cafe\u0301"),
        ("Straße", "STRASSE"),
        ("ＡＢＣ", "abc"),
        ("Việt", "Vi\xea\u0323t"),
        ("ΟΔΟΣ", "οδος"),
        ("ｶﾞｲﾄﾞ", "ガイド"),
        ("한글", unicodedata.normalize("NFD", "한글")),
        ("❤️ it’s", "❤ it's"),
        (" two\r\n\twords\n", "two words"),
    ],
)
def test_equivalent_spellings_give_the_same_terms(one, other):
    options = {"ngrams": 2, "char_ngrams": 3, "punctuation": True}
    assert terms(one, **options) == terms(other, **options)


def test_case_can_be_kept():
    assert terms("Éa éa", lowercase=False) == ["Éa", "éa"]


def test_punctuation_brings_the_edges_into_pairs():
    assert terms("No!", ngrams=2, punctuation=True) == ["no", "!", "<start> no", "no !", "! <end>"]


def test_character_ngrams_keep_marks_with_their_letter():
    assert terms("é  b", ngrams=0, char_ngrams=(2, 2)) == [" é", "é ", " b", "b "]


def test_ngrams_stay_within_a_field():
    assert terms({"title": "a b", "body": "c"}, ngrams=2) == ["a", "b", "a b", "c"]


def test_stop_words_and_stems():
    assert terms("The cats aren't purring", stop_words="en", stem="english") == ["cat", "pur"]
    assert terms("Die HÄUSER über uns", stop_words=["die", "Über"], stem="de") == ["haus", "uns"]


def test_custom_tokenizer():
    def phrases(text):
        return text.split("|")

    assert terms("New York|is big", tokenizer=phrases) == ["new york", "is big"]
    with pytest.raises(InputError, match="list of strings"):
        terms("abc", tokenizer=str.lower)


@pytest.mark.parametrize("option", ["stop_words", "stem"])
def test_unknown_language(option):
    with pytest.raises(OptionError, match=r"Choose from.*english"):
        terms("text", **{option: "klingon"})


@pytest.mark.parametrize("options", [{}, {"stem": "english"}, {"tokenizer": str.split}])
def test_origins_point_into_the_original_text(options):
    text = "  Straße ＡＢＣ cafe\u0301 😡 running"
    origins = tokens(text, locate=True, **options).origins.reshape(-1, 2)
    assert [text[start:end] for start, end in origins] == text.split()


KIND_LETTERS = "sluefpmi"
WORD = regex.compile("l[lm]*|fm*fm*|[uef]m*")
ODD = "\u0301\u0323\u200d\xad\ufe0f🇩🇪😡天ｶﾞ한ßİﷺ½ a.\0"


@given(st.text(st.one_of(st.characters(), st.sampled_from(ODD)), max_size=25))
def test_scanner_agrees_with_a_regular_expression(text):
    normal = "".join(unicode_tables.normal_form(character, True) for character in text)
    normal = "".join(c for c in normal if unicode_tables.kind(c) != unicode.IGNORED)
    kinds = "".join(KIND_LETTERS[unicode_tables.kind(character)] for character in normal)
    expected = [
        unicode_tables.unicodedata.normalize("NFD", normal[slice(*match.span())])
        for match in WORD.finditer(kinds)
    ]
    for locate in (False, True):
        assert [word.lstrip() for word in tokens(text, locate).spellings.strings()] == expected


def test_distinct_terms_have_distinct_hashes():
    words = [f"{'x' * (number % 40)}{number}" for number in range(300_000)]
    matrix = Vectorizer().fit_transform([" ".join(words)])
    assert matrix.shape[1] == len(np.unique(matrix.indices)) == len(words)


@pytest.mark.parametrize("lowercase", [True, False])
@pytest.mark.parametrize("punctuation", [True, False])
def test_whole_blocks_of_ascii_are_split_as_single_characters_are(lowercase, punctuation):
    """Asking for places turns the quick loops off."""
    random = np.random.default_rng(0)
    pieces = [*map(chr, range(1, 128)), *["Word", "x" * 17, "Y" * 70, " "] * 20, *"é北\u0301\xad😀"]
    texts = ["".join(random.choice(pieces, size)) for size in random.integers(200, size=300)]
    terms = Terms(lowercase=lowercase, punctuation=punctuation, edges=punctuation)
    quick, slow = (terms.tokens(as_documents(texts), locate) for locate in (False, True))
    assert quick.spellings.strings() == slow.spellings.strings()
    assert quick.parts.tolist() == slow.parts.tolist()


def test_stems_are_the_same_after_the_lexicon_starts_afresh(monkeypatch):
    def stems(text):
        return Terms(stem="english", stop_words=frozenset(["the"])).tokens(as_documents([text]))

    monkeypatch.setattr(language, "_REMEMBERED", 2)
    for _ in range(3):
        assert stems("the dogs chased dogs").spellings.strings() == [" dog", " chase", " dog"]
        assert stems("cats the chased").spellings.strings() == [" cat", " chase"]
