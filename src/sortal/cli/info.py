"""`sortal info`."""

from typing import Annotated

from typer import Option

from sortal.cli import options, reports
from sortal.cli.terminal import plural, print_json, print_table, printable


def info(
    model: options.ModelPath,
    for_label: options.ForLabel = None,
    top: Annotated[int, Option(metavar="N", min=1, help="Terms to list for each label.")] = 8,
    json: options.Json = False,
) -> None:
    """Show how a model was trained, and each label's strongest terms.

    \b
    Example:
      sortal info tickets.sortal
    """
    classifier = options.load_model(model, None, None)
    loaded, strongest = classifier.model, classifier.strongest_terms(top)
    if for_label is not None:
        label = loaded.labels[loaded.number_of(for_label)]
        strongest = {label: strongest[label]}
    if json:
        print_json(reports.describe(loaded) | {"strongest_terms": strongest})
        return
    documents = plural(loaded.summary.documents, "document")
    fields = ", ".join(map(repr, loaded.index.fields))
    print(printable(f"{model} ({reports.file_size(model)}): {documents}, text from {fields}."))
    reports.print_training(loaded)
    print()
    rows = ((label, " | ".join(terms)) for label, terms in strongest.items())
    print_table(("Label", "Strongest terms"), rows, "<<")
