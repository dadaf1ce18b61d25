"""`sortal terms`."""

from typing import Annotated

from typer import Context, Option

from sortal.cli import indexing, options, parsing
from sortal.cli.terminal import print_json, print_table


@options.reading
def terms(
    context: Context,
    data: options.LabelledPath,
    for_label: options.ForLabel = None,
    select: Annotated[str, Option(metavar="FILTER", help=indexing.FILTERS)] = "chi-square",
    scope: Annotated[
        str | None,
        Option(metavar="NAME", help="Join the labels' scores by max, sum or weighted-sum."),
    ] = None,
    top: Annotated[int, Option(metavar="N", min=1, help="Terms to list.")] = 30,
    json: options.Json = False,
    ngrams: indexing.Ngrams = None,
    char_ngrams: indexing.CharNgrams = None,
    min_df: indexing.MinDf = None,
    lowercase: indexing.Lowercase = None,
    punctuation: indexing.Punctuation = None,
    stop_words: indexing.StopWords = None,
    stem: indexing.Stem = None,
    threads: options.Threads = None,
) -> None:
    """Rank the terms that tell the labels apart.

    \b
    Example:
      sortal terms tickets.csv --for-label billing --ngrams 2
    """
    from sortal.evaluation.terms import rank_terms
    from sortal.index.vectorizer import Vectorizer

    given = parsing.given_to(Vectorizer(), context)
    corpus = options.read_labelled(data, context)
    ranked = rank_terms(
        corpus.fields,
        corpus.label_series,
        select=select,
        scope=scope,
        for_label=for_label,
        top=top,
        **given,
    )
    if json:
        print_json([term._asdict() for term in ranked])
        return
    rows = (
        (t.term, f"{t.score:.4g}", f"{t.documents:,}", t.label, f"{t.with_label:,}") for t in ranked
    )
    print_table(("Term", select.capitalize(), "Documents", "Label", "With it"), rows, "<>><")
