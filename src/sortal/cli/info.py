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
    only_rules: Annotated[bool, Option("--only-rules", help="Print only the rules.")] = False,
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
    known = loaded.routing.labels
    labels = known if for_label is None else [known[number_of(for_label, known)]]
    if queries and not json:
        for label, query in classifier.queries().items():
            if label in labels:
                print(f"{printable(label)}\t" * (for_label is None) + printable(query))
        return
    books = [book for book in [loaded.intake.book] if book]
    is_readable = isinstance(loaded.scorer, Clauses)
    books += (
        [classifier.learned_rules()] if is_readable or queries or (only_rules and not books) else []
    )
    written = "\n".join(str(b if for_label is None else b.only(str(labels[0]))) for b in books)
    shown = "\n".join(printable(line.expandtabs()) for line in written.split("\n"))
    if only_rules and not json:
        print(shown)
        return
    strongest = {k: v for k, v in classifier.strongest_terms(top).items() if k in labels}
    if json:
        asked = {k: v for k, v in classifier.queries().items() if k in labels} if queries else None
        learned = {"strongest_terms": strongest, "rules": written or None, "queries": asked}
        print_json(reports.describe(loaded) | learned)
        return
    documents = plural(loaded.summary.documents, "document")
    fields = ", ".join(map(repr, loaded.fields))
    about = f"model {loaded.id}, {reports.file_size(model)}"
    print(printable(f"{model} ({about}): {documents}, text from {fields}."))
    reports.print_training(loaded)
    if books:
        print(f"\n{shown}")
    if not (is_readable or loaded.is_rules_alone):
        print()
        rows = ((label, " | ".join(terms)) for label, terms in strongest.items())
        print_table(("Label", "Strongest terms"), rows, "<<")
