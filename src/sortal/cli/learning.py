"""The options of learning, which `train`, `compare`, `curve` and `audit` all take."""

from typing import Annotated

from typer import Option

from sortal.cli import indexing, options
from sortal.learners.registry import METHODS

Method = Annotated[str, Option(metavar="NAME", help=f"One of: auto, {', '.join(METHODS)}.")]
RowWeight = Annotated[
    str | None, Option(metavar="COLUMN", help="The column that says how much each row counts.")
]


@options.shared
def learning(
    tune: Annotated[
        bool, Option(help="--no-tune trains the plain textbook method, with no folds.")
    ] = True,
    embed: Annotated[
        str | None,
        Option(
            metavar="[MODEL]",
            help="Add a sentence embedding, by its name on the Hub or its folder.",
        ),
    ] = None,
    label_map: options.LabelMapPath = None,
    rename: options.Rename = None,
    ignore: options.Ignore = None,
    mask: Annotated[
        list[str] | None,
        Option(metavar="[REGEX]", help="Keep mail addresses, and these matches, out of the model."),
    ] = None,
    mask_numbers: Annotated[
        bool | None, Option(help="Learn only the shape of long numbers.  [default: yes]")
    ] = None,
    strip_quotes: Annotated[bool | None, Option(help="Drop quoted replies and signatures.")] = None,
    class_weight: Annotated[
        list[str] | None, Option(metavar="WEIGHTS", help="balanced, or such as spam=1,ham=5.")
    ] = None,
    thresholds: Annotated[
        str | None, Option(metavar="RULE", help="Multi-label: scut (default), rcut or pcut.")
    ] = None,
    optimize: Annotated[
        str | None,
        Option(metavar="NAME", help="Multi-label: micro-f1, macro-f1 or both (default)."),
    ] = None,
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
) -> None: ...
