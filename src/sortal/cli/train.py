"""`sortal train`."""

from pathlib import Path
from time import perf_counter
from typing import Annotated, Any

from typer import Context, Option

from sortal.base.errors import OptionError
from sortal.base.wording import plural, printable
from sortal.cli import indexing, learning, options, reports
from sortal.cli.terminal import print_json


@learning.learning
@options.reading
def train(
    context: Context,
    data: options.LabelledPath,
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="MODEL", help="The model to write.  [default: DATA.sortal]"
        ),
    ] = None,
    method: learning.Method = "auto",
    precision: Annotated[
        float | None,
        Option(metavar="P", help="Be unsure often enough that this share of answers is right."),
    ] = None,
    min_confidence: options.MinConfidence = None,
    validation: Annotated[
        Path | None,
        Option(metavar="FILE", help="Calibrate, cut and estimate on this data instead of folds."),
    ] = None,
    max_size: Annotated[
        str | None, Option(metavar="SIZE", help="Keep the model file within this, such as 2MB.")
    ] = None,
    json: options.Json = False,
    row_weight: learning.RowWeight = None,
) -> None:
    """Train a model, and print the quality to expect.

    \b
    Example:
      sortal train tickets.csv -o tickets.sortal
    """
    from sortal.classifier.classifier import Classifier
    from sortal.classifier.recipe import check_options
    from sortal.corpus.formats import READERS

    started = perf_counter()
    given = indexing.given_to(Classifier(), context)
    classifier = Classifier(**given)
    check_options(classifier.get_params(), has_validation=bool(validation))
    output = output or Path(f"{data.resolve().name.removesuffix('.gz')}").with_suffix(".sortal")
    options.check_output(output, data, validation)
    if output.exists() and output.suffix.lower() in READERS:
        raise OptionError(f"-o {output} would put a model in place of a data file. Name another.")

    corpus = options.read_labelled(data, context, row_weight=row_weight)
    recent = options.read_labelled(validation, context, like=corpus) if validation else None
    with options.naming(data):
        classifier.fit(
            corpus.fields,
            corpus.label_series,
            corpus.weights,
            validation=(recent.fields, recent.label_series) if recent else None,
            ids=corpus.id_series,
        )
    classifier.save(output)

    model, seconds = classifier.model, perf_counter() - started
    if json:
        read = {"label_columns": corpus.label_columns, "notes": corpus.notes}
        print_json(reports.describe(model) | read | {"model": str(output), "seconds": seconds})
        return
    columns = (
        f"text from {_names(corpus.fields.columns)}, labels from {_names(corpus.label_columns)}"
    )
    print(printable(f"Read {plural(model.summary.documents, 'document')} from {data}: {columns}."))
    reports.print_training(model)
    print()
    print(printable(f"Saved {output} ({reports.file_size(output)}) after {seconds:.1f} s."))


def _names(columns: Any) -> str:
    return ", ".join(map(repr, columns))
