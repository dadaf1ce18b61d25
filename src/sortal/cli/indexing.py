"""The options of indexing, which several commands take."""

from typing import Annotated

from typer import Option

FILTERS = (
    "document-frequency, dia, information-gain, mutual-information, chi-square, ngl, odds-ratio, "
    "gss or relevancy."
)

Ngrams = Annotated[
    str | None, Option(metavar="N", help="Word n-grams up to N, or a range such as 2-3.")
]
CharNgrams = Annotated[
    str | None, Option(metavar="N", help="Character n-grams up to N, or a range. 0 is none.")
]
MinDf = Annotated[
    int | None, Option(metavar="N", help="Drop terms found in fewer than N documents.")
]
Lowercase = Annotated[bool | None, Option(help="Fold letter case.")]
Punctuation = Annotated[bool | None, Option(help="Count punctuation marks as words.")]
StopWords = Annotated[
    str | None, Option(metavar="LANGUAGE", help="Drop this language's commonest words.")
]
Stem = Annotated[str | None, Option(metavar="LANGUAGE", help="Reduce words to stems.")]
FieldWeight = Annotated[
    list[str] | None, Option(metavar="WEIGHTS", help="Count a field's words more, as in subject=3.")
]
