"""`sortal train`."""

from pathlib import Path
from time import perf_counter
from typing import Annotated, Any

from typer import Context, Option

from sortal.base.errors import InputError, OptionError
from sortal.base.wording import plural
from sortal.cli import indexing, options, reports
from sortal.cli.terminal import print_json, printable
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
    class_weight: Annotated[
        str | None, Option(metavar="WEIGHTS", help="balanced, or such as spam=1,ham=5.")
    ] = None,
    row_weight: Annotated[
        str | None, Option(metavar="COLUMN", help="The column that says how much each row counts.")
    ] = None,
    thresholds: Annotated[
        str | None, Option(metavar="RULE", help="Multi-label: scut (default), rcut or pcut.")
    ] = None,
    optimize: Annotated[
        str | None,
        Option(metavar="NAME", help="Multi-label: micro-f1, macro-f1 or both (default)."),
    ] = None,
    id: options.Id = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    label_separator: options.LabelSeparator = None,
    single_label: options.SingleLabel = False,
    ngrams: indexing.Ngrams = None,
    char_ngrams: indexing.CharNgrams = None,
    word_share: Annotated[
        float | None, Option(metavar="X", help="The weight of words beside characters or phrases.")
    ] = None,
    min_df: indexing.MinDf = None,
    tf: Annotated[
        str | None, Option(metavar="NAME", help="Term frequency: binary, count, max, log or bm25.")
    ] = None,
    idf: Annotated[
        str | None, Option(metavar="NAME", help="Term rarity: none, plain, smooth or bm25.")
    ] = None,
    normalize: Annotated[bool | None, Option(help="Scale each document to length 1.")] = None,
    lowercase: indexing.Lowercase = None,
    punctuation: indexing.Punctuation = None,
    stop_words: indexing.StopWords = None,
    stem: indexing.Stem = None,
    field_weight: indexing.FieldWeight = None,
    select: Annotated[
        str | None, Option(metavar="FILTER", help=f"Keep terms by wrapper, {indexing.FILTERS}")
    ] = None,
    scope: Annotated[
        str | None,
        Option(metavar="NAME", help="max (default), sum, weighted-sum, or local to each label."),
    ] = None,
    features_kept: Annotated[
        float | None,
        Option(metavar="X", help="The share of terms to keep, or above 1 their number."),
    ] = None,
    wrapper_step: Annotated[
        float | None,
        Option(metavar="X", help="The share or the number of terms dropped at a time."),
    ] = None,
    collocations: Annotated[
        bool | None, Option(help="Keep only phrases whose words go together.")
    ] = None,
    lsi: Annotated[
        int | None, Option(metavar="N", help="Learn on N latent semantic dimensions.")
    ] = None,
    clusters: Annotated[
        int | None, Option(metavar="N", help="Learn on N clusters of terms.")
    ] = None,
    alpha: Annotated[
        float | None, Option(metavar="X", help="Naive Bayes, nbsvm: smoothing.")
    ] = None,
    c: Annotated[
        float | None,
        Option(
            "--c", metavar="X", help="svm, nbsvm, logistic, llsf: the cost of a training error."
        ),
    ] = None,
    ratio_power: Annotated[
        float | None, Option(metavar="X", help="nbsvm: how strongly terms are scaled. 0 is an SVM.")
    ] = None,
    k: Annotated[int | None, Option("--k", metavar="N", help="knn: neighbours.")] = None,
    metric: Annotated[
        str | None, Option(metavar="NAME", help="knn: cosine, euclidean or hamming.")
    ] = None,
    vote: Annotated[str | None, Option(metavar="NAME", help="knn: similarity or majority.")] = None,
    power: Annotated[
        float | None, Option(metavar="X", help="knn: a vote is the similarity to this power.")
    ] = None,
    chi_power: Annotated[
        float | None, Option(metavar="X", help="knn: scale terms by chi-square to this power.")
    ] = None,
    ratio_held_out: Annotated[
        float | None,
        Option(metavar="X", help="Set thresholds on this share of each label, not on folds."),
    ] = None,
    beta: Annotated[
        float | None, Option(metavar="X", help="rocchio: the pull of the label's documents.")
    ] = None,
    gamma: Annotated[
        float | None, Option(metavar="X", help="rocchio: the push of the other documents.")
    ] = None,
    epochs: Annotated[
        int | None, Option(metavar="N", help="On-line methods, mlp: passes over the data.")
    ] = None,
    rate: Annotated[
        float | None, Option(metavar="X", help="winnow, widrow-hoff, mlp: the learning rate.")
    ] = None,
    average: Annotated[
        bool | None, Option(help="On-line methods: average the weights over time.")
    ] = None,
    balanced: Annotated[bool | None, Option(help="winnow: allow negative weights too.")] = None,
    hidden: Annotated[int | None, Option(metavar="N", help="mlp: hidden units.")] = None,
    prune: Annotated[bool | None, Option(help="tree, ripper: prune.")] = None,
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
    try:
        classifier.fit(
            corpus.fields,
            corpus.label_series,
            corpus.weights,
            validation=(recent.fields, recent.label_series) if recent else None,
            ids=corpus.id_series,
        )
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
