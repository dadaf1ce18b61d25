"""`sortal train`."""

from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

from sortal.base.errors import OptionError
from sortal.base.wording import plural, printable
from sortal.cli import indexing, learning, options, reports
from sortal.cli.terminal import print_json

if TYPE_CHECKING:
    from sortal.classifier.classifier import Classifier


@learning.learning
@options.reading
def train(
    context: Context,
    data: Annotated[Path | None, options.DATA] = None,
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
    describe: Annotated[
        Path | None,
        Option(metavar="FILE", help="Without DATA: learn from labels' names and descriptions."),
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

    started = perf_counter()
    given = indexing.given_to(Classifier(), context)
    classifier = Classifier(**given)
    check_options(classifier.get_params(), has_validation=bool(validation))
    if not (source := data or describe) or (describe and (data or validation or row_weight)):
        raise OptionError("Give DATA, or else --describe alone. `sortal learn` adds data to that.")
    output = output or Path(source.resolve().name.removesuffix(".gz")).with_suffix(".sortal")
    options.check_model_output(output, source, validation)
    if describe:
        read, said = dict[str, Any](), _fit_descriptions(classifier, describe, context)
    else:
        read, said = _fit(classifier, source, validation, context)
    classifier.save(output)

    model, seconds = classifier.model, perf_counter() - started
    if json:
        print_json(reports.describe(model) | read | {"model": str(output), "seconds": seconds})
        return
    print(printable(said))
    reports.print_training(model)
    print()
    print(printable(f"Saved {output} ({reports.file_size(output)}) after {seconds:.1f} s."))


def _fit(
    classifier: "Classifier", data: Path, validation: Path | None, context: Context
) -> tuple[dict[str, Any], str]:
    """What was read, for JSON and in words."""
    corpus = options.read_labelled(data, context, row_weight=context.params["row_weight"])
    recent = options.read_labelled(validation, context, like=corpus) if validation else None
    with options.naming(data):
        classifier.fit(
            corpus.fields,
            corpus.label_series,
            corpus.weights,
            validation=(recent.fields, recent.label_series) if recent else None,
            ids=corpus.id_series,
        )
    count = plural(classifier.model.summary.documents, "document")
    columns = (
        f"text from {_names(corpus.fields.columns)}, labels from {_names(corpus.label_columns)}"
    )
    read = {"label_columns": corpus.label_columns, "notes": corpus.notes}
    return read, f"Read {count} from {data}: {columns}."


def _fit_descriptions(classifier: "Classifier", path: Path, context: Context) -> str:
    from sortal.corpus.descriptions import read_descriptions

    given = {name: context.params[name] for name in ("sheet", "encoding")}
    descriptions = read_descriptions(path, **given)
    with options.naming(path):
        classifier.fit_descriptions(descriptions)
    names, texts = len(descriptions), sum(map(bool, descriptions.values()))
    read = f"Read {plural(names, 'name')} and {plural(texts, 'description')} from {path}."
    return f"{read} Without examples, nothing is tuned, calibrated or estimated."


def _names(columns: Any) -> str:
    return ", ".join(map(repr, columns))
