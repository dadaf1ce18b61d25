"""`sortal train`."""

from pathlib import Path
from time import perf_counter
from typing import Annotated, Any

from typer import Context, Option

from sortal.base.errors import InputError, OptionError
from sortal.cli import options, reports
from sortal.cli.terminal import plural, print_json, printable
from sortal.learners.registry import METHODS


def train(
    context: Context,
    data: options.LabelledPath,
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="MODEL", help="The model to write.  [default: DATA.sortal]"
        ),
    ] = None,
    text: options.Text = None,
    label: options.Label = None,
    method: Annotated[
        str, Option(metavar="NAME", help=f"One of: auto, {', '.join(METHODS)}.")
    ] = "auto",
    tune: Annotated[
        bool, Option(help="--no-tune trains the plain textbook method, with no folds.")
    ] = True,
    json: options.Json = False,
    id: options.Id = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    label_separator: options.LabelSeparator = None,
    single_label: options.SingleLabel = False,
    ngrams: Annotated[
        str | None, Option(metavar="N", help="Word n-grams up to N, or a range such as 2-3.")
    ] = None,
    char_ngrams: Annotated[
        str | None, Option(metavar="N", help="Character n-grams up to N, or a range. 0 is none.")
    ] = None,
    min_df: Annotated[
        int | None, Option(metavar="N", help="Drop terms found in fewer than N documents.")
    ] = None,
    tf: Annotated[
        str | None, Option(metavar="NAME", help="Term frequency: binary, count, max, log or bm25.")
    ] = None,
    idf: Annotated[
        str | None, Option(metavar="NAME", help="Term rarity: none, plain, smooth or bm25.")
    ] = None,
    normalize: Annotated[bool | None, Option(help="Scale each document to length 1.")] = None,
    lowercase: Annotated[bool | None, Option(help="Fold letter case.")] = None,
    punctuation: Annotated[bool | None, Option(help="Count punctuation marks as words.")] = None,
    stop_words: Annotated[
        str | None, Option(metavar="LANGUAGE", help="Drop this language's commonest words.")
    ] = None,
    stem: Annotated[str | None, Option(metavar="LANGUAGE", help="Reduce words to stems.")] = None,
    alpha: Annotated[float | None, Option(metavar="X", help="Naive Bayes: smoothing.")] = None,
    c: Annotated[
        float | None, Option("--c", metavar="X", help="SVM: the cost of a training error.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same model.")] = 0,
    threads: options.Threads = None,
) -> None:
    """Train a model, and print the quality to expect.

    \b
    Example:
      sortal train tickets.csv -o tickets.sortal
    """
    from sortal.classifier.classifier import Classifier
    from sortal.classifier.recipe import check_options

    started = perf_counter()
    given: dict[str, Any] = {
        name: context.params[name] for name in Classifier().get_params().keys() & context.params
    }
    given |= {
        "ngrams": _orders("--ngrams", ngrams),
        "char_ngrams": _orders("--char-ngrams", char_ngrams),
    }
    classifier = Classifier(**given)
    check_options(classifier.get_params())
    output = output or Path(f"{data.resolve().name.removesuffix('.gz')}").with_suffix(".sortal")
    options.check_output(output, data)

    corpus = options.read_labelled(data, context)
    try:
        classifier.fit(corpus.fields, corpus.label_series)
    except InputError as error:
        raise InputError(f"{data}: {error}") from error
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


def _orders(option: str, value: str | None) -> int | tuple[int, int] | None:
    match value if value is None else value.replace(",", "-").split("-"):
        case None:
            return None
        case [highest] if highest.isdecimal():
            return int(highest)
        case [lowest, highest] if lowest.isdecimal() and highest.isdecimal():
            return int(lowest), int(highest)
    raise OptionError(f"{option} must be a number or a range such as 2-5, not {value!r}.")
