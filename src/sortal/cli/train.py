"""`sortal train`."""

from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

from sortal.base.errors import OptionError, naming
from sortal.base.files import local_path
from sortal.base.wording import plural, printable
from sortal.cli import learning, options, outputs, parsing, policy, reports
from sortal.cli.terminal import print_json
from sortal.corpus.names import LABEL, is_called
from sortal.corpus.schema import Schema

if TYPE_CHECKING:
    from sortal.classifier.classifier import Classifier

# Options that say how DATA is read, and that --like takes over.
_COLUMNS = ("label", "group", "time", "date_order", "row_weight", "label_separator")


@learning.learning
@options.reading
@policy.deciding
def train(
    context: Context,
    data: Annotated[str | None, options.DATA] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="MODEL", help="The model to write.  [default: DATA.sortal]"
        ),
    ] = None,
    method: learning.Method = "auto",
    group: options.Group = None,
    time: Annotated[
        str | None, Option(metavar="COLUMN", help="Estimate and calibrate on the latest rows.")
    ] = None,
    date_order: Annotated[
        str | None, Option(metavar="ORDER", help="dmy, mdy or ymd, where dates leave it open.")
    ] = None,
    like: Annotated[
        Path | None,
        Option(metavar="MODEL", help="Take this model's settings, columns, labels and policy."),
    ] = None,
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
    rules_as: Annotated[
        str | None,
        Option(
            metavar="USE", help="overrides or features.  [default: features if they have weights]"
        ),
    ] = None,
    memory: Annotated[
        str | None,
        Option(
            metavar="SIZE",
            help="Stream to stay within this, such as 2GB.  [default: 70% of what is free]",
        ),
    ] = None,
    cluster: options.Cluster = None,
    json: options.Json = False,
    row_weight: learning.RowWeight = None,
) -> None:
    """Train a model, and print the quality to expect.

    \b
    Example:
      sortal train tickets.csv -o tickets.sortal
    """
    from sortal.classifier.classifier import Classifier
    from sortal.classifier.recipe import checked_options

    started, rules = perf_counter(), context.params["rules"] and Path(context.params["rules"])
    given = parsing.given_to(Classifier(), context)
    earlier = options.load_model(like, context) if like else None
    classifier = _like(earlier, given, context) if earlier else Classifier(**given)
    checked_options(classifier.get_params(), has_validation=bool(validation))
    needs_data = validation or row_weight or group or time or like
    if (
        not (source := data or describe or rules)
        or (describe and data)
        or (needs_data and not data)
    ):
        raise OptionError(
            "Give DATA, or else --describe or --rules. `sortal learn` adds data to the first."
        )
    output = output or _default_output(Path(source))
    label_map = context.params["label_map"] and Path(context.params["label_map"])
    outputs.check_model_output(output, local_path(source), validation, rules, label_map)
    if data:
        read, said = _fit(classifier, earlier, data, validation, context)
    elif describe:
        read, said = dict[str, Any](), _fit_descriptions(classifier, describe, context)
    else:
        read, said = (
            {},
            f"Read {source}. Without data, nothing is learned, calibrated or estimated.",
        )
        classifier.fit_rules(context.params["text"] or ())
    classifier.save(output)

    model, seconds = classifier.model, perf_counter() - started
    if json:
        print_json(reports.describe(model) | read | {"model": str(output), "seconds": seconds})
        return
    print(printable(said))
    reports.print_training(model)
    print()
    print(
        printable(
            f"Saved {output} (model {model.id}, {reports.file_size(output)}) after {seconds:.1f} s."
        )
    )


def _default_output(source: Path) -> Path:
    from sortal.corpus.formats.text_file import unpacked_name

    while not source.exists() and set(source.name) & set("*?["):
        source = source.parent
    return Path(unpacked_name(source.resolve().name) or "model").with_suffix(".sortal")


def _like(earlier: "Classifier", given: dict[str, Any], context: Context) -> "Classifier":
    """Options that have a default count as changes only if they were typed."""
    sources = {name: context.get_parameter_source(name) for name in given}
    defaults = {name for name, own in sources.items() if getattr(own, "name", "") == "DEFAULT"}
    defaults.discard("label_map")  # which --rename and --ignore give too
    return earlier.like(**{k: v for k, v in given.items() if k not in defaults})


def _fit(
    classifier: "Classifier",
    earlier: "Classifier | None",
    data: str,
    validation: Path | None,
    context: Context,
) -> tuple[dict[str, Any], str]:
    """What was read, for JSON and in words."""
    before = earlier.model.summary.columns if earlier else {}
    named = {name: context.params[name] or before.get(name) for name in _COLUMNS}
    named["time"] = context.params["time"] if validation else named["time"]
    known = None if earlier and earlier.model.is_rules_alone else earlier
    like = known.schema if known else Schema()
    like = like._replace(fields=()) if context.params["text"] else like
    reading = options.labelled_options(context) | named
    classifier.fit_files(data, validation=validation, like=like, **reading)
    account, fields = classifier.account_, classifier.model.index.fields
    unusual = [name for name in account.label_columns if not is_called(name, LABEL)]
    named["label_found"] = unusual[0] if len(unusual) == len(account.label_columns) == 1 else None
    named["id"] = context.params["id"] or before.get("id")
    summary = replace(classifier.model.summary, columns={k: v for k, v in named.items() if v})
    classifier.model_ = replace(classifier.model, summary=summary)
    count = plural(classifier.model.summary.documents, "document")
    columns = f"text from {_names(fields)}, labels from {_names(account.label_columns)}"
    return account._asdict(), f"Read {count} from {data}: {columns}."


def _fit_descriptions(classifier: "Classifier", path: Path, context: Context) -> str:
    from sortal.corpus.descriptions import read_descriptions

    given = {name: context.params[name] for name in ("sheet", "encoding")}
    descriptions = read_descriptions(path, **given)
    with naming(path):
        classifier.fit_descriptions(descriptions)
    names, texts = len(descriptions), sum(map(bool, descriptions.values()))
    read = f"Read {plural(names, 'name')} and {plural(texts, 'description')} from {path}."
    return f"{read} Without examples, nothing is tuned, calibrated or estimated."


def _names(columns: Any) -> str:
    return ", ".join(map(repr, columns))
