"""`sortal info`."""

from typing import Annotated

from typer import Context, Option

from sortal.base.wording import plural, printable
from sortal.cli import options, reports
from sortal.cli.terminal import print_json, print_table


def info(
    context: Context,
    model: options.ModelPath,
    for_label: options.ForLabel = None,
    top: Annotated[int, Option(metavar="N", min=1, help="Terms to list for each label.")] = 8,
    rules: Annotated[bool, Option("--rules", help="tree, ripper: print only the rules.")] = False,
    queries: Annotated[
        bool, Option("--queries", help="tree, ripper: print a Boolean query for each label.")
    ] = False,
    json: options.Json = False,
    embed: options.EncoderPlace = None,
) -> None:
    """Show how a model was trained, and each label's terms or rules.

    \b
    Example:
      sortal info tickets.sortal
    """
    from sortal.corpus.labels import number_of
    from sortal.learners.clauses import Clauses

    classifier = options.load_model(model, context)
    loaded = classifier.model
    labels = (
        loaded.labels if for_label is None else [loaded.labels[number_of(for_label, loaded.labels)]]
    )
    if queries and not json:
        for label, query in classifier.queries().items():
            if label in labels:
                print(f"{printable(label)}\t" * (for_label is None) + printable(query))
        return
    book = classifier.rules() if rules or queries or isinstance(loaded.scorer, Clauses) else None
    if book and for_label is not None:
        book = book.only(str(labels[0]))
    if rules and not json:
        print(book)
        return
    strongest = {k: v for k, v in classifier.strongest_terms(top).items() if k in labels}
    if json:
        asked = {k: v for k, v in classifier.queries().items() if k in labels} if queries else None
        learned = {"strongest_terms": strongest, "rules": book and str(book), "queries": asked}
        print_json(reports.describe(loaded) | learned)
        return
    documents = plural(loaded.summary.documents, "document")
    fields = ", ".join(map(repr, loaded.index.fields))
    print(printable(f"{model} ({reports.file_size(model)}): {documents}, text from {fields}."))
    reports.print_training(loaded)
    print()
    if book:
        print(book)
    else:
        rows = ((label, " | ".join(terms)) for label, terms in strongest.items())
        print_table(("Label", "Strongest terms"), rows, "<<")
