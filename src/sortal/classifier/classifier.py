"""The public face of a model: options in, training, and answers in the caller's own forms."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from itertools import chain
from threading import Lock
from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypeVar

import numpy as np

from sortal.base.arrays import Array
from sortal.base.errors import NotFittedError, OptionError
from sortal.base.files import StrPath
from sortal.base.options import Estimator, thread_option, whole_number
from sortal.classifier.model import RESOURCES, Model
from sortal.classifier.model_file import load_model, save_model
from sortal.classifier.result import Result
from sortal.cluster.crew import is_dask
from sortal.corpus.documents import Documents, as_documents, one_document
from sortal.corpus.labels import Label
from sortal.corpus.schema import Schema
from sortal.index.options import Orders
from sortal.index.terms import Tokenizer
from sortal.measures.outcomes import Answers, Outcomes
from sortal.measures.report import Report

if TYPE_CHECKING:
    from email.message import Message

    from sortal.classifier.explanation import Explanation
    from sortal.rules import RuleBook

Answer = TypeVar("Answer")
Document: TypeAlias = "str | Mapping[str, str | None] | bytes | Message | None"

_CHANGING = Lock()  # or of two threads that learn at once, one's documents would be lost


@dataclass(eq=False, repr=False)
class Classifier(Estimator):
    """Learns to label texts. An option left at None is tuned, or with `tune=False` the textbook's.

    >>> texts = ["my card never came", "the parcel is late", "refund this fee", "charged twice"]
    >>> clf = Classifier(tune=False).fit(texts, ["delivery", "delivery", "billing", "billing"])
    >>> clf.categorize("Where is my parcel?").labels
    ['delivery']
    """

    method: str = "auto"
    _: KW_ONLY
    tune: bool = True
    # Terms and weights
    ngrams: Orders | None = None
    char_ngrams: Orders | None = None
    word_share: float | None = None
    min_df: int | None = None
    tf: str | None = None
    idf: str | None = None
    normalize: bool | None = None
    lowercase: bool | None = None
    punctuation: bool | None = None
    stop_words: str | Collection[str] | None = None
    stem: str | None = None
    tokenizer: Tokenizer | None = None
    field_weight: Mapping[str, float] | None = None
    embed: bool | str | None = None
    # Private data
    mask_numbers: bool | None = None
    mask: bool | str | Collection[str] | None = None
    strip_quotes: bool | None = None
    # Reduction
    select: str | None = None
    scope: str | None = None
    features_kept: float | None = None
    wrapper_step: float | None = None
    collocations: bool | None = None
    lsi: int | None = None
    clusters: int | None = None
    # The methods' own
    alpha: float | None = None
    c: float | None = None
    ratio_power: float | None = None
    k: int | None = None
    metric: str | None = None
    vote: str | None = None
    power: float | None = None
    chi_power: float | None = None
    beta: float | None = None
    gamma: float | None = None
    epochs: int | None = None
    rate: float | None = None
    average: bool | None = None
    balanced: bool | None = None
    hidden: int | None = None
    prune: bool | None = None
    # Decisions
    class_weight: str | Mapping[Any, float] | None = None
    thresholds: str | None = None
    optimize: str | None = None
    precision: float | None = None
    min_confidence: float | None = None
    ratio_held_out: float | None = None
    # Rules, labels and policy
    rules: "StrPath | RuleBook | None" = None
    rules_as: str | None = None
    label_map: Mapping[Any, Any] | None = None
    label_thresholds: Mapping[Any, float] | None = None
    label_precision: Mapping[Any, float] | None = None
    fallback: Label | None = None
    never: Label | Collection[Label] | None = None
    implies: Mapping[Any, Any] | None = None
    # The rest
    recipe: Mapping[str, Any] | None = None
    max_size: int | str | None = None
    seed: int = 0
    threads: int | None = None
    memory: int | str | None = None
    cluster: Any = None

    def fit(
        self,
        texts: Any,
        labels: Any,
        sample_weight: Any = None,
        *,
        validation: tuple[Any, Any] | None = None,
        ids: Any = None,
        groups: Any = None,
        times: Any = None,
        date_order: str | None = None,
        unlearned: Collection[str] = (),
    ) -> Self:
        """A list of labels for each text, or a 0/1 matrix, makes the model multi-label.

        `validation` is other texts and their labels. They then take the place of the folds in
        setting the calibration, the thresholds and the confidence cut, and in the estimate.
        Texts with the same value in `groups` are held out together, and with `times` the latest
        are. `ids` name the texts where `knn` lists them as neighbours. Fields that are `unlearned`
        are there only for rules to test.
        """
        # Imported here, so that a process that only predicts starts sooner.
        from sortal.classifier.fitting import Extras, fit_texts
        from sortal.classifier.recipe import checked_options

        options = checked_options(self.get_params(), validation is not None)
        extras = Extras(sample_weight, validation, ids, groups, times, date_order, unlearned)
        self.model_ = fit_texts(options, texts, labels, extras)
        return self

    def fit_files(
        self, data: StrPath, *, validation: StrPath | None = None, **reading: Any
    ) -> Self:
        """Train on a file, folder, glob or URL of any size. `reading` is as for `sortal.read`."""
        from sortal.classifier.fitting import fit_files
        from sortal.classifier.recipe import checked_options

        options = checked_options(self.get_params(), validation is not None)
        self.model_, self.account_ = fit_files(options, data, validation, reading)
        return self

    def fit_rules(self, fields: Iterable[str] = ()) -> Self:
        """A model of the `rules` alone. `fields` are those of its text, if it has several."""
        from sortal.classifier.recipe import checked_options
        from sortal.classifier.rules_alone import rules_model

        self.model_ = rules_model(checked_options(self.get_params()), tuple(fields))
        return self

    def like(self, **changes: Any) -> "Classifier":
        """An untrained classifier with this one's options, label map and policy, but for `changes`.

        It keeps the settings that tuning chose too, unless a change has a bearing on them. A
        `label_map` is added to the old one.
        """
        from sortal.classifier.policies import under_map
        from sortal.classifier.recipe import inherited
        from sortal.corpus.label_map import checked_label_map

        if changes.get("label_map"):
            mapped = under_map(self.model, checked_label_map(changes.pop("label_map")))
            changes = mapped | changes
        return Classifier(**self.get_params()).set_params(**inherited(self.model.summary, changes))

    def relabel(self, label_map: Mapping[Any, Any]) -> Self:
        """Rename and merge labels, and ignore those that map to None, without training again."""
        from sortal.classifier.policies import relabelled

        return self._adopt(lambda model: relabelled(model, label_map))

    def set_policy(self, validation: tuple[Any, Any] | None = None, **changes: Any) -> Self:
        """Change decisions without training again. None takes an option away.

        These can change: `min_confidence`, `precision`, `label_thresholds`, `label_precision`,
        `fallback`, `never`, `implies`, and `rules` that override. A precision is met on the
        `validation` texts and labels, or else on the documents that training held out.
        """
        from sortal.classifier.labelled import labelled
        from sortal.classifier.policies import with_policy

        data = labelled(*validation, fields=self.model.fields) if validation else None
        return self._adopt(lambda m: with_policy(m, changes, data, thread_option(self.threads)))

    def alone(self, threads: int | None) -> "Classifier":
        """A copy without a cluster, for one of its workers."""
        other = Classifier(**self.get_params()).set_params(cluster=None, threads=threads)
        other.model_ = self.model
        return other

    def _adopt(self, change: Callable[[Model], Model]) -> Self:
        with _CHANGING:
            self.model_ = change(self.model)
            options = self.model_.summary.options.items()
            return self.set_params(
                **{k: v for k, v in options if k not in (*RESOURCES, "tokenizer")}
            )

    def fit_descriptions(self, descriptions: Mapping[Label, str | None] | Iterable[Label]) -> Self:
        """A first model from the labels' names, with a description for each if there is one.

        It needs `embed`. Its probabilities are not calibrated, and `learn` improves on it.
        """
        from sortal.classifier.labelled import described
        from sortal.classifier.recipe import checked_options
        from sortal.classifier.training import train_on_descriptions

        options = checked_options(self.get_params())
        if not self.embed:
            raise OptionError(
                "Names and descriptions are too few words to learn from. Add --embed."
            )
        self.model_ = train_on_descriptions(options, described(descriptions))
        return self

    def learn(self, texts: Any, labels: Any, sample_weight: Any = None, *, ids: Any = None) -> Self:
        """Take in more documents, with their new terms and labels, without the earlier ones."""
        from sortal.classifier.learning import learn

        return self._change(learn, texts, labels, sample_weight, ids)

    def forget(
        self, texts: Any, labels: Any, sample_weight: Any = None, *, ids: Any = None
    ) -> Self:
        """Undo the learning of these documents, exactly. Only untuned naive Bayes can."""
        from sortal.classifier.learning import forget

        return self._change(forget, texts, labels, sample_weight, ids)

    def partial_fit(
        self, texts: Any, labels: Any, classes: Any = None, sample_weight: Any = None
    ) -> Self:
        """`fit` the first time, then `learn`. Labels may come at any time: `classes` is unused."""
        return (self.learn if "model_" in vars(self) else self.fit)(texts, labels, sample_weight)

    def _change(
        self, how: Callable[..., Model], texts: Any, labels: Any, weights: Any, ids: Any
    ) -> Self:
        from sortal.classifier.labelled import labelled

        data = labelled(texts, labels, weights, self.model.fields, ids)
        with _CHANGING:
            self.model_ = how(self.model_, data, thread_option(self.threads))
        return self

    def pick(self, texts: Any, top: int = 50) -> list[int]:
        """The positions of the texts most worth labelling next, the worthiest first."""
        from sortal.classifier.picking import pick

        model, top = self.model, whole_number("top", top, 1)
        return pick(model, as_documents(texts, model.fields), top, thread_option(self.threads))

    @property
    def model(self) -> Model:
        """The trained model. `min_confidence` may be changed on it without training again."""
        if "model_" not in vars(self):
            raise NotFittedError("This Classifier is not trained. Call fit, or use sortal.load.")
        trained = self.model_
        if self.min_confidence == trained.summary.options.get("min_confidence"):
            return trained
        return trained.cut_at(self.min_confidence)

    @property
    def model_id(self) -> str:
        """Twelve hexadecimal digits, which change whenever the model does."""
        return self.model.id

    @property
    def classes_(self) -> Array:
        return self.model.names

    @property
    def schema(self) -> Schema:
        model = self.model
        labels = [*model.routing.label_map, *model.routing.labels]
        named = map(model.summary.columns.get, ("label_found", "id"))
        is_multilabel, unlearned = model.form != "single", model.intake.unlearned
        return Schema(
            model.index.fields, labels, is_multilabel, unlearned, *(n and str(n) for n in named)
        )

    @property
    def estimate_(self) -> Report | None:
        """The quality to expect, measured out of fold. None untuned, or under a later policy."""
        summary = self.model.summary
        return None if summary.edited else summary.estimate

    def predict(self, texts: Any) -> Any:
        """Each text's best label. Under a cut or a fallback, an unsure one gets that or None.

        Multi-label: a list of labels for each text, or a 0/1 matrix if that is what `fit` had.
        """
        model = self.model
        if is_dask(texts):
            from sortal.classifier.frames import lazy_labels

            return lazy_labels(self, texts)
        routing = model.routing
        if model.form == "single" and not routing.abstains:
            return model.names[np.concatenate(self.map(model.best, texts))]
        if model.form == "single":
            sure = self.map(lambda chunk: model.decide(chunk).best_if_sure(), texts)
            return np.array([*routing.labels, routing.fallback], object)[np.concatenate(sure)]
        if model.form == "matrix":
            return np.concatenate(self.map(lambda c: model.decide(c).assigned, texts), dtype=int)
        names = model.names
        lists = chain(*self.map(lambda chunk: model.decide(chunk).label_lists(names), texts))
        return list(map(routing.or_fallback, lists) if routing.fallback is not None else lists)

    def predict_files(
        self,
        data: StrPath,
        output: StrPath,
        *,
        keep: Label | Collection[Label] | None = None,
        unsure: bool = False,
        format: str | None = None,
        **reading: Any,
    ) -> int:
        """Label a file, folder, glob or URL of any size, and give the number of rows written.

        An `output` that ends in a slash is a folder, with a file for each shard.
        """
        from sortal.classifier.bulk import predict_files

        return predict_files(self, data, output, format, keep, unsure, reading)

    def predict_proba(self, texts: Any) -> Any:
        """Probabilities by [text, label], in the order of `classes_`."""
        model = self.model
        if is_dask(texts):
            from sortal.classifier.frames import lazy_probabilities

            return lazy_probabilities(self, texts)
        return np.concatenate(self.map(lambda chunk: model.decide(chunk).probabilities, texts))

    def decision_function(self, texts: Any) -> Array:
        """Margins by [text, label]. As in scikit-learn, two labels give only the second's."""
        margins: Array = np.concatenate(self.map(self.model.margins, texts))
        binary = self.model.form == "single" and margins.shape[1] == 2
        return margins[:, 1] - margins[:, 0] if binary else margins

    def categorize(self, text: Document) -> Result:
        """The decision on one document, with its scores. Mail may be bytes or a `Message`."""
        model = self.model
        return Result(model, model.decide(_one(text, model)), 0)

    def categorize_all(self, texts: Any) -> list[Result]:
        model = self.model
        return [
            Result(model, decisions, row)
            for decisions in self.map(model.decide, texts)
            for row in range(len(decisions.best))
        ]

    def explain(self, text: Document, for_label: Label | None = None) -> "Explanation":
        """How each term moved the margin of `for_label`, by default the likeliest label."""
        from sortal.classifier.explaining import explain

        return explain(self.model, _one(text, self.model), for_label)

    def filter_mail(
        self,
        message: "bytes | str | Message",
        for_label: Label | None = None,
        encoding: str | None = None,
    ) -> bytes:
        """The message with X-Sortal-Label added, and for spam models SpamAssassin's headers.

        `for_label` is the label of spam, if that is not called spam or junk.
        """
        from sortal.classifier.mail_filter import as_bytes, filtered
        from sortal.corpus.decoding import checked_encoding

        return filtered(self.model, as_bytes(message), for_label, checked_encoding(encoding))

    def strongest_terms(self, top: int = 10) -> dict[Label, list[str]]:
        """For each label, the words and phrases that speak for it most, and most often."""
        from sortal.classifier.strongest import strongest_terms

        return strongest_terms(self.model, whole_number("top", top, 0))

    def learned_rules(self) -> "RuleBook":
        """What `tree` or `ripper` learned. It prints in the rule language, and decides alike."""
        from sortal.classifier.learned_rules import LearnedRules

        return LearnedRules(self.model).book()

    def queries(self) -> dict[Label, str]:
        """What `tree` or `ripper` learned, as a search engine's Boolean query for each label."""
        from sortal.classifier.learned_rules import LearnedRules

        return LearnedRules(self.model).queries()

    def score(self, texts: Any, labels: Any) -> float:
        """Micro-F1, which with one label a document is accuracy."""
        from sortal.classifier.labelled import labelled

        model = self.model
        data = labelled(texts, labels, fields=model.fields).mapped(model.routing.label_map)
        truth, _ = data.truth_for(model.routing.labels, model.decider.multilabel)
        answers = self.map(lambda chunk: model.decider.answers(model.decide(chunk)), data.documents)
        return Outcomes(truth, Answers.join(answers)).micro_f1()

    def save(self, path: StrPath) -> None:
        save_model(self.model, path)

    def map(self, function: Callable[[Documents], Answer], texts: Any) -> list[Answer]:
        """Call `function` on consecutive runs of the texts, on this classifier's threads."""
        documents = as_documents(texts, self.model.fields)
        return self.model.in_chunks(function, documents, thread_option(self.threads))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(multi_label=True),
            input_tags=InputTags(two_d_array=False, string=True),
        )


def _one(text: Any, model: Model) -> Documents:
    if type(text) is not str and (isinstance(text, bytes) or hasattr(text, "as_bytes")):
        from sortal.classifier.mail_filter import as_fields

        text = as_fields(model, text)
    return one_document(text, model.fields)


def load(
    path: StrPath,
    *,
    tokenizer: Tokenizer | None = None,
    embed: bool | str | None = None,
    threads: int | None = None,
    cluster: Any = None,
) -> Classifier:
    """Open a saved model. One that was trained with a custom tokenizer needs it again.

    Its encoder, if it has one, must be on this machine. `embed=True` may download that, and a
    folder says where it is.
    """
    model = load_model(path, tokenizer, embed, thread_option(threads))
    classifier = Classifier(threads=threads, cluster=cluster)
    known = classifier.get_params().keys()
    classifier.set_params(**{k: v for k, v in model.summary.options.items() if k in known})
    classifier.tokenizer, classifier.model_ = tokenizer, model
    return classifier
