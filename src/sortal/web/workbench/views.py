"""What the page is sent."""

from itertools import chain, islice, zip_longest
from typing import Any

import numpy as np
import polars as pl

from sortal.base.errors import InputError, OptionError
from sortal.base.wording import shortened
from sortal.classifier.explaining import explain
from sortal.classifier.model import Model
from sortal.classifier.result import Result
from sortal.corpus.documents import Documents, one_document
from sortal.corpus.labels import Label
from sortal.corpus.names import UNSEEN
from sortal.measures.confusion import confusion_grid
from sortal.rules.conditions import RULES
from sortal.web.workbench.bench import Workbench
from sortal.web.workbench.pool import Labelling
from sortal.web.workbench.review import Review

PAGE = 40
_SHOWN_CHARACTERS, _EXCERPT = 20_000, 420
_SUGGESTED, _TERMS, _QUEUED, _SUSPECT_EVERY = 9, 8, 12, 3
_QUALITY_FIGURES = (
    *("accuracy", "micro_f1", "macro_f1", "baseline", "calibration_error", "coverage"),
    *("documents", "multilabel", "uncertainty", "confused_pairs"),
)


def state(bench: Workbench) -> dict[str, Any]:
    labels, review, served = bench.labels(), bench.review, bench.served
    candidate = review.classifier if review else None
    return {
        "name": served.path.name,
        "served": served.current and served.current.model.id,
        "served_fault": served.fault,
        "fields": [field for field in bench.pool.fields if field not in UNSEEN],
        "multilabel": bench.multilabel,
        "labels": bench.label_names(labels),
        "documents": len(labels),
        "labelled": len(labels) - labels.count(None),
        "undoable": bench.last_decision(),
        "rules": bench.rules or "",
        "training": bench.is_training,
        "fault": bench.fault,
        "candidate": candidate and candidate.model_id,
        "review": review and f"{review.version}",
        "differs": bool(review and review.differs),
        "figures": review and review.figures(),
        "history": bench.history,
    }


def trial(model: Model, document: Documents, label: Label | None) -> dict[str, Any]:
    result, why = Result(model, model.decide(document), 0), explain(model, document, label)
    scores = list(result.scores.items())
    return {
        "labels": result.labels,
        "unsure": result.unsure,
        "fallback": result.fallback,
        "scores": scores[: max(_SUGGESTED, len(result.labels))],
        "explained": why.label,
        "fields": [(field, why.highlights(field)) for field in why.shown_fields],
        "terms": [(term.term, term.contribution) for term in why.terms[:_TERMS]],
        "rules": [rule.rule for rule in why.fired],
    }


def queue(bench: Workbench, only: str) -> dict[str, Any]:
    """The worthiest open documents, with a suspect after every few."""
    review, still_open, labels = bench.review, bench.open_rows(), bench.labels()
    fresh = [row for row in (review.candidate.queue if review else []) if still_open[row]]
    unlabelled = [
        row
        for row in np.flatnonzero(still_open).tolist()
        if labels[row] is None and any(map(str.strip, bench.pool.texts[row]))
    ]
    fresh = list(islice(dict.fromkeys(chain(fresh, unlabelled[:_QUEUED])), _QUEUED))
    suspects = [row for row in (review.candidate.suspects if review else []) if still_open[row]]
    runs = zip_longest(*[iter(fresh)] * _SUSPECT_EVERY, iter(suspects))
    skipped = np.flatnonzero(bench.rows_by(skipped=True)).tolist()
    rows = {"unlabelled": fresh, "suspects": suspects, "skipped": skipped}.get(
        only, [r for run in runs for r in run if r is not None]
    )
    return {
        "items": [item(bench, row, labels[row]) for row in rows[:_QUEUED]],
        "unlabelled": len(unlabelled),
        "suspects": len(suspects),
        "skipped": len(skipped),
    }


def item(bench: Workbench, row: int, labels: Labelling) -> dict[str, Any]:
    review, pool = bench.review, bench.pool
    document = {field: text[:_SHOWN_CHARACTERS] for field, text in pool.document(row).items()}
    fields: list[Any] = [
        (field, [(text, 0)]) for field, text in document.items() if text and field not in UNSEEN
    ]
    scores: list[tuple[Label, float]] = []
    suggested: tuple[Label, ...] = ()
    if review and review.model and review.answers and row < len(review.own):
        model, chances, suggested = review.model, review.answers.probabilities[row], review.own[row]
        best = np.argsort(-chances, kind="stable")[:_SUGGESTED].tolist()
        scores = [(model.routing.labels[label], float(chances[label])) for label in best]
        if labels is None:  # on a document that it has learned, the model would only agree
            why = explain(
                model, one_document(dict.fromkeys(model.fields, "") | document, model.fields), None
            )
            fields = [(field, why.highlights(field)) for field in why.shown_fields]
    return {
        "row": row,
        "key": pool.key(row),
        "id": pool.ids[row],
        "labels": labels,
        "suggested": suggested,
        "scores": scores,
        "fields": fields,
        "is_cut": any(len(text) > _SHOWN_CHARACTERS for text in pool.texts[row]),
    }


def listed(
    bench: Workbench, review: Review, rows: list[int], after: list[Any] | None = None
) -> list[dict[str, Any]]:
    """Documents in short, with what they are given, and what other rules would give them."""
    labels = bench.labels()
    return [
        {
            "row": row,
            "id": bench.pool.ids[row],
            "text": shortened(text, _EXCERPT),
            "labels": labels[row],
            "given": review.own[row],
            "after": new,
        }
        for row, text, new in zip(
            rows,
            review.job.documents.take(np.array(rows, int)).visible().texts(),
            after or [None] * len(rows),
            strict=True,
        )
    ]


def advice(review: Review, label: Label, row: int | None) -> dict[str, Any]:
    try:
        found = review.advice(label, row)
    except (InputError, OptionError) as error:
        return {"head": "", "terms": [], "fix": None, "lacks": str(error)}
    fix = found.wider_fix or found.fix
    return {
        "head": found.conclusion,
        "terms": [own | {"written": RULES.term(own["term"])} for own in found.rows()],
        "fix": fix and {"rules": fix.rules, "lines": fix.lines},
        "lacks": None,
    }


def preview(bench: Workbench, review: Review, rules: str | None) -> dict[str, Any]:
    """The documents that these rules would change, by the effect."""
    try:
        changes = review.changes(rules)
    except OptionError:
        return {"unknown": "Weights are learned, so their effect shows after saving."}

    def shown(found: list[tuple[int, tuple[Label, ...]]]) -> list[dict[str, Any]]:
        after = dict(found[:PAGE])
        return listed(bench, review, list(after), list(after.values())) if after else []

    return {kind: {"count": len(own), "documents": shown(own)} for kind, own in changes.items()}


def quality(review: Review) -> dict[str, Any] | None:
    if not (report := review.report):
        return None
    rows = zip(report.rows(), report.hits, strict=True)
    grid = confusion_grid(report)
    return {name: getattr(report, name) for name in _QUALITY_FIGURES} | {
        "labels": [
            row | {"hits": hits} for row, hits in rows if row["support"] or row["predicted"]
        ],
        "grid": {
            "labels": grid.labels,
            "cells": [
                (true, given, count, grid.shades[true][given])
                for true, own in enumerate(grid.counts)
                for given, count in enumerate(own)
                if count
            ],
        },
    }


def exported(bench: Workbench) -> pl.DataFrame:
    """Every labelled document, in the form that `train` reads."""
    pool, labels, decided = bench.pool, bench.labels(), bench.rows_by(skipped=False)
    rows = [row for row, own in enumerate(labels) if own is not None]
    cells = [list(map(str, labels[row] or ())) for row in rows]
    columns: dict[str, Any] = {"id": [str(pool.ids[row]) for row in rows]}
    columns |= {
        field: [pool.texts[row][at] for row in rows] for at, field in enumerate(pool.fields)
    }
    frame = pl.DataFrame(columns, dict.fromkeys(columns, pl.String))
    named = pool.corpus.label_columns if pool.corpus else ()
    label = pl.Series(
        named[0] if len(named) == 1 and named[0] not in columns else "label",
        cells,
        pl.List(pl.String),
    )
    source = pl.Series(
        "labelled_in", ["workbench" if decided[row] else "file" for row in rows], pl.String
    )
    return frame.with_columns(label if bench.multilabel else label.list.first(), source)
