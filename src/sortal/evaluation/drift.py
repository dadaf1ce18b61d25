"""Whether new documents, without labels, still look like those that a model was measured on."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sortal.base.arrays import Array
from sortal.base.errors import InputError
from sortal.base.options import thread_option, whole_number
from sortal.base.tabular import Display, Tabular
from sortal.base.wording import percent, plural, shortened
from sortal.classifier.classifier import Classifier
from sortal.classifier.model import Model
from sortal.classifier.unknown_words import Words
from sortal.corpus.documents import Documents, as_documents, to_list
from sortal.index.terms import readable

# A shift counts if it is this many standard errors, which chance gives once in a thousand times,
# and if it is also large enough to matter.
_ERRORS = 3.1
_CONFIDENCE_DROP = 0.025
_UNKNOWN_RISE, _UNKNOWN_GROWTH = 0.01, 0.25
_LABEL_ERRORS, _LABEL_SHIFT, _LABEL_FACTOR = 4.0, 0.05, 1.5
_LABELS_MOVED = 0.15  # of all documents, beyond what chance moves
_FEWEST, _FEWEST_WITH_TERM, _TERM_FACTOR = 20, 3, 3
_SAMPLES, _LABELS_SHOWN, _TEXT_KEPT, _TEXT_SHOWN = 5, 6, 300, 70
_TITLES = {
    "confidence": "Mean confidence",
    "unknown_terms": "Unknown words",
    "label_shares": "Label shares moved",
}


@dataclass(frozen=True, repr=False)
class Drift(Tabular):
    model_id: str
    documents: int
    drifted: bool
    signals: dict[str, dict[str, Any]]  # each with its figure in training, now, and `drifted`
    labels: list[dict[str, Any]]  # the most changed first
    new_terms: list[dict[str, Any]]  # and those that have become far commoner
    samples: list[dict[str, Any]]
    columns: ClassVar[tuple[str, ...]] = ("signal", "training", "now", "drifted")

    def rows(self) -> list[dict[str, Any]]:
        return [{"signal": name} | signal for name, signal in self.signals.items()]

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))

    def displays(self) -> list[Display]:
        rows = [
            (_TITLES[name], percent(s["training"]), percent(s["now"]), "drifted" * s["drifted"])
            for name, s in self.signals.items()
        ]
        verdict = "Drift in" if self.drifted else "No drift in"
        note = "Without tuning, a model keeps nothing to compare the rest with." * (
            self.signals["confidence"]["training"] is None
        )
        title = f"{verdict} {plural(self.documents, 'document')}"
        summary = Display(("", "Expected", "Now", ""), rows, "<>><", title, note)
        labels = [(r["label"], percent(r["training"]), percent(r["now"])) for r in self.labels]
        terms = [
            (t["term"], f"{t['documents']:,}", f"{t['expected']:.1f}", "new" * t["new"])
            for t in self.new_terms
        ]
        samples = [
            (
                s["why"],
                shortened(str(s["id"]), 24),
                s["label"],
                percent(s["confidence"]),
                shortened(s["text"], _TEXT_SHOWN),
            )
            for s in self.samples
        ]
        details = [
            Display(
                ("Label", "Expected", "Now"), labels[:_LABELS_SHOWN], title="Most changed labels"
            ),
            Display(("Word", "Documents", "Expected", ""), terms, "<>><", "New and rising words"),
            Display(
                ("Why", "Id", "Label", "Confidence", "Text"),
                samples,
                "<<<><",
                "Documents to look at",
            ),
        ]
        return [summary, *(each for each in details if each.rows and self.drifted)]


def drift(classifier: Classifier, texts: Any, *, ids: Any = None, top: int = 15) -> Drift:
    """It goes by what the model learned, whatever its policy and its overriding rules then do."""
    model, threads = classifier.model, thread_option(classifier.threads)
    if model.is_rules_alone:
        raise InputError("This model is rules alone, so it has no training data to drift from.")
    documents = as_documents(texts, model.fields)
    ids = list(range(len(documents))) if ids is None else to_list(ids)
    if len(ids) != len(documents):
        raise InputError(f"There are {len(documents):,} texts but {len(ids):,} ids.")
    if len(places := np.flatnonzero(~documents.blank())) < _FEWEST:
        raise InputError(
            f"Drift shows only in {_FEWEST} documents or more, and there are {len(places)}."
        )
    documents = documents.take(places)

    confidence, best, counts = _judged(model, documents, threads)
    seen = model.intake.prepared(documents, threads).visible()
    words, record = Words.of(model.index, seen, threads), model.record
    unknown = words.shares() if words else np.empty(0)
    usual = (record.confidence, record.unknown) if record else (np.empty(0),) * 2
    rise = max(_UNKNOWN_RISE, _UNKNOWN_GROWTH * usual[1].sum() / max(len(usual[1]), 1))
    shares, labels = _label_shifts(model, counts, len(documents))
    signals = {
        "confidence": _shift(usual[0], confidence, -_CONFIDENCE_DROP),
        "unknown_terms": _shift(usual[1], unknown, rise),
        "label_shares": shares,
    }
    terms, novelty = (
        _rising_terms(model, words, whole_number("top", top, 0)) if words else ([], 0 * confidence)
    )
    names, targets = [*model.routing.labels, None], model.routing.targets[best]
    risen = max(labels, key=lambda row: row["now"] - row["training"])["label"]
    reasons = {
        "confidence": ("in doubt", (1 + novelty) * (1 - confidence)),
        "unknown_terms": ("new words", novelty),
        "label_shares": ("rising label", (1 + novelty) * (targets == names.index(risen))),
    }
    rows = _sampled(reasons[name] for name, signal in signals.items() if signal["drifted"])
    samples = [
        {
            "why": why,
            "id": ids[places[row]],
            "label": names[targets[row]],
            "confidence": float(confidence[row]),
            "text": shortened(seen.take(slice(row, row + 1)).texts()[0], _TEXT_KEPT),
        }
        for row, why in rows.items()
    ]
    drifted = any(signal["drifted"] for signal in signals.values())
    return Drift(model.id, len(documents), drifted, signals, labels, terms, samples)


def _judged(model: Model, documents: Documents, threads: int | None) -> tuple[Array, Array, Array]:
    """Each document's confidence and best label, and how often each label is given."""

    def judge(chunk: Documents) -> tuple[Array, Array, Array]:
        chances, best, assigned, _ = model.unrouted(chunk)
        return chances.max(axis=1), best, assigned.sum(axis=0)

    confidence, best, counts = zip(*model.in_chunks(judge, documents, threads), strict=True)
    return np.concatenate(confidence), np.concatenate(best), np.sum(counts, axis=0)


def _sampled(reasons: Iterable[tuple[str, Array]]) -> dict[int, str]:
    """The rows that score highest for each reason, each under the first that chose it."""
    rows: dict[int, str] = {}
    for why, scores in reasons:
        scores[list(rows)] = 0
        highest = np.argsort(-scores, kind="stable")[:_SAMPLES].tolist()
        rows |= {row: why for row in highest if scores[row] > 0}
    return rows


def _shift(usual: Array, now: Array, least: float) -> dict[str, Any]:
    """Whether the mean has moved by `least`, in its direction."""
    before, after = (float(own.mean()) if len(own) else None for own in (usual, now))
    if before is None or after is None:
        return {"training": before, "now": after, "drifted": False}
    error = np.sqrt(usual.var() / len(usual) + now.var() / len(now))
    moved = (after - before) * np.sign(least)
    return {
        "training": before,
        "now": after,
        "drifted": bool(moved > max(abs(least), _ERRORS * error)),
    }


def _label_shifts(
    model: Model, counts: Array, size: int
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The share of labels that would have to move to restore the old mix, and each label's."""
    routing, record = model.routing, model.record
    before, known = model.label_counts / model.summary.documents, model.summary.documents
    if record and not model.summary.learned_since:  # which has the model's own leanings in it
        places = routing.places(record.labels) + 1
        before = np.bincount(places, record.shares, len(before) + 1)[1:].astype(float)
        known = record.documents
    now = routing.summed(counts) / size
    pooled = ((before * known + now * size) / (known + size)).clip(0, 1)
    errors, gaps = np.sqrt(pooled * (1 - pooled) * (1 / known + 1 / size)), abs(now - before)
    stands_out = (gaps > _LABEL_ERRORS * errors) & (gaps > _LABEL_SHIFT)
    stands_out &= np.maximum(now, before) > _LABEL_FACTOR * np.minimum(now, before)
    whole = max(before.sum() + now.sum(), 1e-9)
    moved, by_chance = gaps.sum() / whole, np.sqrt(2 / np.pi) * errors.sum() / whole
    noise = _ERRORS * np.sqrt((errors**2).sum()) / whole
    drifted = stands_out.any() or moved - by_chance > max(_LABELS_MOVED, noise)
    labels = [
        {"label": routing.labels[n], "training": float(before[n]), "now": float(now[n])}
        for n in np.argsort(-gaps, kind="stable")
    ]
    return {"training": float(by_chance), "now": float(moved), "drifted": bool(drifted)}, labels


def _rising_terms(model: Model, words: Words, top: int) -> tuple[list[dict[str, Any]], Array]:
    """The most surprising words, and for each document how much it has of those."""
    matrix, vocabulary = words.counts
    found, scale = matrix.column_counts(), matrix.height / model.index.blocks[0].weigher.documents
    expected = (words.frequencies + 0.5) * scale
    surprise = found * np.log(found.clip(1) / expected) - found + expected  # Poisson's deviance
    surprise *= (found >= _FEWEST_WITH_TERM) & (found > _TERM_FACTOR * expected)
    terms = np.argsort(-surprise, kind="stable")[: min(top, np.count_nonzero(surprise))]
    listed = [
        {
            "term": name,
            "documents": int(found[term]),
            "expected": float(words.frequencies[term] * scale),
            "new": bool(words.unknown[term]),
        }
        for term, name in zip(terms, readable(vocabulary.spellings.take(terms)), strict=True)
    ]
    rows, own = matrix.coordinates()
    telling = np.isin(own, terms) if len(terms) else words.unknown[own]
    return listed, np.bincount(rows, telling, matrix.height) / np.sqrt(matrix.lengths.clip(1))
