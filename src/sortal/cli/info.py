"""`sortal info`."""

from sortal.cli import options, reports
from sortal.cli.terminal import plural, print_json, printable


def info(model: options.ModelPath, json: options.Json = False) -> None:
    """Show how a model was trained.

    \b
    Example:
      sortal info tickets.sortal
    """
    from sortal.classifier.model_file import load_model

    loaded = load_model(model, None)
    if json:
        print_json(reports.describe(loaded))
        return
    documents = plural(loaded.summary.documents, "document")
    fields = ", ".join(map(repr, loaded.index.fields))
    print(printable(f"{model} ({reports.file_size(model)}): {documents}, text from {fields}."))
    reports.print_training(loaded)
