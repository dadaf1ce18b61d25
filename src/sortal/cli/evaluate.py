"""`sortal evaluate`."""

from typing import Annotated

from typer import Context, Option

from sortal.base.wording import plural
from sortal.cli import options, reports
from sortal.cli.terminal import print_json, printable


def evaluate(
    context: Context,
    model: options.ModelPath,
    data: options.LabelledPath,
    text: options.Text = None,
    label: options.Label = None,
    json: options.Json = False,
    min_confidence: options.MinConfidence = None,
    pcut: Annotated[
        bool, Option("--pcut", help="Multi-label: give each label its prior's share of DATA.")
    ] = False,
    id: options.Id = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    label_separator: options.LabelSeparator = None,
    single_label: options.SingleLabel = False,
    threads: options.Threads = None,
) -> None:
    """Measure a model on labelled text that it has not seen.

    \b
    Example:
      sortal evaluate tickets.sortal last-week.csv
    """
    import sortal

    classifier = options.load_model(model, threads, min_confidence)
    corpus = options.read_labelled(data, context, like=classifier)
    report = sortal.evaluate(classifier, corpus.fields, corpus.label_series, pcut=pcut)
    if json:
        print_json(report.to_dict())
        return
    print(printable(f"{plural(report.documents, 'document')} from {data}"), end="\n\n")
    reports.print_headline(report)
    print()
    reports.print_per_label(report)
    if not report.multilabel:
        print()
        reports.print_confusion(report)
