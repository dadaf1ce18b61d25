"""`sortal evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from sortal.base.wording import plural, printable
from sortal.cli import options, outputs, reports
from sortal.cli.terminal import note, print_displays, print_json


@options.reading
def evaluate(
    context: Context,
    model: options.ModelPath,
    data: Annotated[str, options.DATA],
    report: options.ReportPath = None,
    training: Annotated[
        Path | None, Option(metavar="FILE", help="The training data, to warn of texts in both.")
    ] = None,
    precision_at: Annotated[
        list[int] | None,
        Option(metavar="N", help="Precision at this many labels.  [default: 1, 3, 5]"),
    ] = None,
    json: options.Json = False,
    min_confidence: options.MinConfidence = None,
    pcut: Annotated[
        bool, Option("--pcut", help="Multi-label: give each label its prior's share of DATA.")
    ] = False,
    embed: options.EncoderPlace = None,
    threads: options.Threads = None,
    cluster: options.Cluster = None,
) -> None:
    """Measure a model on labelled text that it has not seen.

    \b
    Example:
      sortal evaluate tickets.sortal last-week.csv --report last-week.html
    """
    import sortal

    outputs.check_report(report, model, Path(data), training)
    classifier = options.load_model(model, context)
    seen = options.read_unlabelled(training, context, classifier).fields if training else None
    evaluation = sortal.evaluate_files(
        classifier,
        data,
        training=seen,
        precision_at=precision_at or None,
        pcut=pcut,
        **options.labelled_options(context),
    )
    if report:  # first, since a closed pipe ends the process
        evaluation.save_report(report, f"{model.name} on {Path(data).resolve().name}")
        note(f"Wrote {report}.")
    if json:
        print_json(evaluation.to_dict())
    else:
        print(printable(f"{plural(evaluation.documents, 'document')} from {data}"), end="\n\n")
        print_displays(*evaluation.displays(), *reports.confusion_matrix(evaluation))
