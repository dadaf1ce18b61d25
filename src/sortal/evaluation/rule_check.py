"""How each rule fares on labelled documents."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from sortal.base.arrays import Array
from sortal.base.errors import warn
from sortal.base.options import thread_option, whole_number
from sortal.base.sparse import Rows
from sortal.base.tabular import Display, Tabular
from sortal.base.wording import percent, plural, shortened
from sortal.classifier.intake import NO_INTAKE, Intake, rule_text
from sortal.classifier.labelled import labelled
from sortal.corpus.labels import listing, matches_of
from sortal.rules import RuleBook

_TEXT_SHOWN, _BEFORE_MATCH, _MOST_SHOWN = 70, 25, 15


@dataclass(frozen=True, repr=False)
class RuleCheck(Tabular):
    documents: int
    coverage: float  # of the documents, those that a rule or a threshold gives a label
    precision: float | None  # of those labels
    recall: float
    accuracy: float  # with `otherwise` for the rest: the documents whose labels are all right
    rules: list[dict[str, Any]]
    conflicts: list[dict[str, Any]]
    dead: list[dict[str, Any]]
    mistakes: list[dict[str, Any]]
    columns: ClassVar[tuple[str, ...]] = (
        *("name", "line", "rule", "hits", "right", "precision", "recall", "excepted"),
    )

    def rows(self) -> list[dict[str, Any]]:
        return self.rules

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))

    def displays(self) -> list[Display]:
        summary = (
            f"On {plural(self.documents, 'document')}, the rules decide {percent(self.coverage)}. "
            f"Their labels have a precision of {percent(self.precision)} and a recall of "
            f"{percent(self.recall)}.\n"
            f"In all, {percent(self.accuracy)} of the documents come right."
        )
        figures = [
            (
                r["line"],
                shortened(r["rule"], 60),
                f"{r['hits']:,}",
                *map(percent, (r["precision"], r["recall"])),
            )
            for r in self.rules
        ]
        conflicts = [
            (c["rule"], c["other"], f"{c['documents']:,}", c["right"], c["other_right"], c["id"])
            for c in self.conflicts
        ]
        mistakes = [
            (m["rule"], shortened(str(m["id"]), 30), ", ".join(map(str, m["labels"])), m["text"])
            for m in self.mistakes
        ]
        headers = ("Rule", "Other", "Documents", "Rule right", "Other right", "Such as")
        details = [
            Display(headers, conflicts[:_MOST_SHOWN], "<<>>><", f"Conflicts: {len(conflicts):,}"),
            Display(
                ("Rule", "Why"), [(d["rule"], d["why"]) for d in self.dead], "<<", "Dead rules"
            ),
            Display(("Rule", "Id", "Label", "Text"), mistakes, "<<<<", "Sample mistakes"),
        ]
        table = Display(("Line", "Rule", "Hits", "Precision", "Recall"), figures, "><")
        return [
            Display((), [(line,) for line in summary.split("\n")]),
            table,
            *(each for each in details if each.rows),
        ]


def check_rules(
    rules: Any,
    texts: Any,
    labels: Any,
    *,
    ids: Any = None,
    unlearned: Collection[str] = (),
    top: int = 2,
    threads: int | None = None,
) -> RuleCheck:
    """`rules` is a file, or their text. Each lists up to `top` of its mistakes."""
    data, top = labelled(texts, labels, ids=ids), whole_number("top", top, 0)
    fields = tuple(field for field in data.documents.fields if field not in unlearned)
    intake = Intake(fields, NO_INTAKE | {"rules": rule_text(rules)})
    book, matcher, documents = intake.book, intake.matcher, intake.complete(data.documents)
    assert book
    assert matcher
    names, all_ids, exclusive = data.labels.names, data.ids(), data.labels.form == "single"
    places = matches_of(book.labels, names)
    if absent := [label for label, at in zip(book.labels, places, strict=True) if at is None]:
        warn(f"No document has the label {listing([*absent])}.")
    all_truth = np.pad(data.labels.matrix.to_mask(), ((0, 0), (0, 1)))
    truth = all_truth[:, [-1 if place is None else place for place in places]]
    hits = matcher.all_hits(documents, thread_option(threads))
    firings = _firings(book, hits, truth)

    def mistake(number: int, row: int) -> dict[str, Any]:
        document = documents.take(slice(row, row + 1))
        start, _, field = min(matcher.spans(document, [number])[0], default=(0, 0, None))
        text = document.parts()[field] if field is not None else document.visible().texts()[0]
        start = max(start - _BEFORE_MATCH, 0)
        return {
            "rule": book.rules[number].title,
            "id": all_ids[row],
            "labels": [names[label] for label in np.flatnonzero(all_truth[row])],
            "text": "…" * bool(start) + shortened(text[start:], _TEXT_SHOWN),
        }

    given = book.assigned(hits, exclusive or book.otherwise is not None)
    is_right = (given & truth).sum(axis=1) == np.maximum(given.sum(axis=1), all_truth.sum(axis=1))
    given &= book.verdicts(hits) > 0
    right = int((given & truth).sum())
    return RuleCheck(
        len(documents),
        float(given.any(axis=1).mean()),
        right / int(given.sum()) if given.any() else None,
        right / max(int(all_truth.sum()), 1),
        float(is_right.mean()),
        [_figures(book, number, firing) for number, firing in enumerate(firings)],
        _conflicts(book, hits, firings, exclusive, all_ids),
        _dead(book, hits, firings, exclusive),
        [
            mistake(number, row)
            for number, firing in enumerate(firings)
            for row in firing.rows[~firing.right][:top].tolist()
        ],
    )


class _Firing(NamedTuple):
    rows: Array  # the documents on which the rule had the last word
    right: Array
    support: int  # the documents on which it would be right
    excepted: int  # those that its exceptions took


def _firings(book: RuleBook, hits: Rows, truth: Array) -> list[_Firing]:
    """A rule that speaks against a label, or stops another, is right where that label is wrong."""
    by_rule, places = hits.transposed(), {label: at for at, label in enumerate(book.labels)}
    excepted, wanted, firings = np.zeros(len(book.rules), int), list[tuple[int, bool]](), []
    for number in range(len(book.rules)):
        excepted[book.path(number)[:-1]] += by_rule.lengths[number]
    for number, rule in enumerate(book.rules):
        if rule.label is None:
            label, is_for = wanted[rule.parent]
            wanted.append((label, not is_for))
        else:
            wanted.append((places[rule.label], not rule.forbids and (rule.weight or 0) >= 0))
        rows = by_rule.columns[by_rule.starts[number] : by_rule.ends[number]]
        fits = truth[:, wanted[-1][0]] == wanted[-1][1]
        firings.append(_Firing(rows, fits[rows], int(fits.sum()), int(excepted[number])))
    return firings


def _figures(book: RuleBook, number: int, firing: _Firing) -> dict[str, Any]:
    rule, hits, right = book.rules[number], len(firing.rows), int(firing.right.sum())
    shares = (right / whole if whole else None for whole in (hits, firing.support))
    values = rule.title, rule.line, str(rule), hits, right, *shares, firing.excepted
    return dict(zip(RuleCheck.columns, values, strict=True))


def _conflicts(
    book: RuleBook, hits: Rows, firings: list[_Firing], exclusive: bool, ids: list[Any]
) -> list[dict[str, Any]]:
    """Rules that fire together and cannot both have their way. Weights never conflict."""
    outright = np.flatnonzero([r.label is not None and r.weight is None for r in book.rules])
    matrix = hits.to_scipy()[:, outright]
    conflicts = []
    for first, second in zip(
        *(outright[side] for side in (matrix.T @ matrix).nonzero()), strict=True
    ):
        one, other = book.rules[first], book.rules[second]
        rivals = exclusive and one.label != other.label and not (one.forbids or other.forbids)
        if first < second and (
            rivals or (one.label == other.label and one.forbids != other.forbids)
        ):
            rows, mine, its = np.intersect1d(firings[first].rows, firings[second].rows, True, True)
            conflicts.append(
                {
                    "rule": one.title,
                    "other": other.title,
                    "documents": len(rows),
                    "right": int(firings[first].right[mine].sum()),
                    "other_right": int(firings[second].right[its].sum()),
                    "id": ids[rows[0]],
                }
            )
    return sorted(conflicts, key=lambda conflict: -conflict["documents"])


def _dead(
    book: RuleBook, hits: Rows, firings: list[_Firing], exclusive: bool
) -> list[dict[str, Any]]:
    verdicts, dead = book.verdicts(hits), []
    for number, (rule, firing) in enumerate(zip(book.rules, firings, strict=True)):
        why = "" if len(firing.rows) or firing.excepted else "It never fires."
        if len(firing.rows) and rule.label is not None and rule.weight is None and not rule.forbids:
            own = verdicts[firing.rows, book.labels.index(rule.label)]
            best = verdicts[firing.rows].max(axis=1) if exclusive else own
            why = "" if (best == book.rank(number)).any() else "Another rule always comes first."
        if why:
            dead.append({"rule": rule.title, "line": rule.line, "why": why})
    return dead
