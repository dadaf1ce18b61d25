"""Terms and a draft rule for a label, and the exception that mends one document."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

import numpy as np

from sortal.base.arrays import Array
from sortal.base.errors import InputError, OptionError
from sortal.base.options import thread_option, whole_number
from sortal.base.tabular import Display, Tabular
from sortal.base.wording import percent, plural
from sortal.classifier.classifier import Classifier
from sortal.classifier.intake import NO_INTAKE, Intake, rule_text
from sortal.classifier.labelled import Labelled, labelled
from sortal.classifier.model import Model
from sortal.classifier.policies import with_policy
from sortal.corpus.documents import Documents
from sortal.corpus.labels import Label, listing, matches_of, number_of
from sortal.decide.decider import Decisions
from sortal.index.terms import Terms
from sortal.rules import parse
from sortal.rules.conditions import Condition, always
from sortal.rules.editing import with_rule
from sortal.rules.matcher import text_fields
from sortal.rules.rulebook import Rule
from sortal.rules.suggest import Advisor, Suggestion

_MOST_LINES = 10  # that one document may need


@dataclass(frozen=True)
class Fix:
    lines: list[str]  # those added
    below: int  # the line that the first of them follows
    rules: str  # the whole text, with them
    mended: list[Any]  # the ids of other documents that it puts right
    changed: list[Any]  # those whose answers change otherwise


@dataclass(frozen=True, repr=False)
class Advice(Tabular):
    label: Label
    conclusion: str  # what the terms speak for, as a rule says it
    terms: list[Suggestion]
    draft: dict[str, Any] | None  # its rule, precision, coverage and documents
    document: dict[str, Any] | None  # its id, its labels, and those that it is given
    fix: Fix | None  # which changes no other document, unless one has the same terms
    wider_fix: Fix | None  # which also mends others with the same fault
    columns: ClassVar[tuple[str, ...]] = Suggestion._fields

    def rows(self) -> list[dict[str, Any]]:
        return [term._asdict() for term in self.terms]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"terms": self.rows()}

    def displays(self) -> list[Display]:
        rows = [
            (
                t.term,
                f"{t.evidence:.1f}",
                percent(t.precision),
                percent(t.coverage),
                f"{t.documents:,}",
            )
            for t in self.terms
        ]
        header = "Word or phrase", "Evidence", "Precision", "Coverage", "Documents"
        displays = [Display(header, rows, title=f"For {self.conclusion}")] * bool(rows)
        if draft := self.draft:
            figures = (
                f"Precision {percent(draft['precision'])} and coverage "
                f"{percent(draft['coverage'])}, on the documents that suggested it."
            )
            displays.append(Display((), [(draft["rule"],)], title="Draft rule", note=figures))
        if document := self.document:
            true, given = (listing(document[key]) or "no label" for key in ("labels", "given"))
            said = f"Document {document['id']} has {true}, and is given {given}."
            displays.append(Display((), [], note=said + " Nothing needs mending." * (not self.fix)))
        for fix, title in ((self.fix, "To mend it"), (self.wider_fix, "Or more widely")):
            if fix:
                effects = [f"It mends {plural(len(fix.mended), 'other')} too."] * bool(fix.mended)
                effects += [
                    f"It also changes {listing(fix.changed)}, which no term tells from it."
                ] * bool(fix.changed)
                note = " ".join(effects) or "No other document changes."
                where = f", add below line {fix.below}" * bool(fix.below)
                displays.append(
                    Display((), [(line,) for line in fix.lines], "<", title + where, note)
                )
        return displays or [Display((), [], note=f"No term speaks for {self.label}.")]


def suggest_rules(
    texts: Any,
    labels: Any,
    for_label: Label,
    *,
    ids: Any = None,
    document: Any = None,
    rules: Any = None,
    model: Classifier | None = None,
    unlearned: Collection[str] = (),
    top: int = 15,
    threads: int | None = None,
) -> Advice:
    """With the id of a `document`, its own terms, and the lines that put its answer right.

    That is the answer of the `model` with its rules, of the `rules` alone, or of the draft.
    """
    if document is None and (rules is not None or model):
        raise OptionError("rules and model say whose mistake to mend. Name the document too.")
    base, threads = model.model if model else None, thread_option(threads)
    if rules is not None and base:
        base = with_policy(base, {"rules": rules}, None, threads)
    data = labelled(texts, labels, fields=base.fields if base else None, ids=ids)
    fields = tuple(field for field in data.documents.fields if field not in unlearned)
    if rules is not None and not base:
        base = Classifier(rules=rule_text(rules)).fit_rules(fields).model
    intake = base.intake if base else Intake(fields, NO_INTAKE)
    data = data._replace(documents=intake.complete(data.documents))
    counsel = Counsel(data.mapped(base.routing.label_map if base else None), intake, threads)
    return counsel.advice(for_label, document, base, whole_number("top", top, 1))


class Counsel:
    """Labelled documents, indexed once for any number of questions."""

    def __init__(self, data: Labelled, intake: Intake, threads: int | None) -> None:
        self._data, self._intake, self._threads, self._ids = data, intake, threads, data.ids()
        self._truth = data.labels.matrix.to_mask()
        seen = intake.stripped(data.documents).only(text_fields(intake.fields, intake.unlearned))
        self._advisor = Advisor(seen, intake.book.terms if intake.book else Terms(), threads)

    def advice(self, for_label: Label, document: Any, base: Model | None, top: int) -> Advice:
        names = self._data.labels.names
        place = number_of(for_label, names)
        label, wanted, draft = names[place], self._truth[:, place], None
        row = None if document is None else self._row(document)
        conclusion, aimed_at = self._aim(place, row)
        terms = self._advisor.suggestions(aimed_at, top, row)
        if not base and (drafted := self._advisor.draft(wanted)):
            hits, size = int(np.sum(drafted[1] & wanted)), int(drafted[1].sum())
            shares = {"precision": hits / size, "coverage": hits / int(wanted.sum())}
            draft = {"rule": str(Rule(str(label), drafted[0])), **shares, "documents": size}
        if row is None or not (base or draft):
            return Advice(label, conclusion, terms, draft, None, None, None)
        if not base and draft:
            base = Classifier(rules=str(draft["rule"])).fit_rules(self._intake.learned).model
        assert base
        given = self.answers(base, slice(row, row + 1))[0]
        about = {"id": self._ids[row], "labels": sorted(self._labels(row)), "given": sorted(given)}
        return Advice(label, conclusion, terms, draft, about, *self._fixes(base, row, place, given))

    def answers(self, model: Model, rows: slice = slice(None)) -> list[set[Label]]:
        """Under the data's own spellings of the labels."""
        labels, names = model.routing.labels, self._data.labels.names
        spelled = (
            own if at is None else names[at]
            for own, at in zip(labels, matches_of(labels, names), strict=True)
        )
        named = np.array(list(spelled), object)
        return [
            set(own) for piece in self.decisions(model, rows) for own in piece.label_lists(named)
        ]

    def decisions(self, model: Model, rows: slice) -> list[Decisions]:
        documents = self._data.documents.take(rows).only(model.fields)
        return model.in_chunks(model.decide, documents, self._threads)

    def _aim(self, place: int, row: int | None) -> tuple[str, Array]:
        """A rule's conclusion, and where it is right. A document may need another label."""
        if row is not None and not self._truth[row, place] and self._data.labels.form == "single":
            place = int(self._truth[row].argmax())
        forbids = row is not None and not self._truth[row, place]
        rule = Rule(str(self._data.labels.names[place]), "", forbids=forbids)
        return rule.conclusion, self._truth[:, place] != forbids

    def _row(self, document: Any) -> int:
        rows = [row for row, name in enumerate(self._ids) if str(name) == str(document)]
        if len(rows) != 1:
            fault = f"{len(rows):,} documents have" if rows else "No document has"
            raise InputError(
                f"{fault} the id {document!r}. The ids are such as {listing(self._ids[:3])}."
            )
        return rows[0]

    def _labels(self, row: int) -> set[Label]:
        return {self._data.labels.names[label] for label in np.flatnonzero(self._truth[row])}

    def _fixes(
        self, base: Model, row: int, place: int, given: set[Label]
    ) -> tuple[Fix | None, Fix | None]:
        label, true = self._data.labels.names[place], self._labels(row)
        goal = given - {label} | true & {label}
        if self._data.labels.form == "single" and (label in true or len(base.routing.labels) > 1):
            goal = true
        if goal == given:
            return None, None
        before = self.answers(base)

        def effects(model: Model) -> tuple[Array, Array]:
            """Which other documents change, and which of those come right."""
            after = self.answers(model)
            changed, mended = np.zeros((2, len(after)), bool)
            for other in (n for n in range(len(after)) if after[n] != before[n] and n != row):
                own = self._labels(other)
                changed[other], mended[other] = True, after[other] ^ own < before[other] ^ own
            return changed, mended

        def fix(others: Array, welcome: Array) -> Fix:
            wanted = self._aim(place, row)[1]
            if not (condition := self._advisor.singling_out(row, others, wanted, welcome)):
                raise InputError(f"Document {self._ids[row]} has no word for a rule to test.")
            model, lines, below = self._mended(base, row, goal, condition)
            changed, mended = effects(model)
            ids = (
                [self._ids[n] for n in np.flatnonzero(own)] for own in (mended, changed & ~mended)
            )
            return Fix(lines, below, model.summary.options["rules"], *ids)

        reached, alike = effects(self._mended(base, row, goal, always("a"))[0])
        narrow, wide = fix(reached, alike), fix(reached & ~alike, alike)
        return narrow, wide if len(wide.mended) > len(narrow.mended) else None

    def _mended(
        self, model: Model, row: int, goal: set[Label], condition: Condition
    ) -> tuple[Model, list[str], int]:
        """With lines of that condition, added until the document gets its `goal`."""
        document, lines, below = self._data.documents.take(slice(row, row + 1)), list[str](), 0
        while (given := self.answers(model, slice(row, row + 1))[0]) != goal:
            if len(lines) == _MOST_LINES:
                raise InputError(
                    f"No rule can mend {self._ids[row]}: the model's policy is against it."
                )
            rule = _remedy(model, document.only(model.fields), given - goal, goal - given)
            text, line = with_rule(
                model.intake.book or parse(""), rule._replace(condition=condition)
            )
            below = below if lines else text.split("\n").index(line)
            model = with_policy(model, {"rules": text}, None, self._threads)
            lines.append(line)
        return model, lines, below


def _remedy(model: Model, document: Documents, wrong: set[Label], missed: set[Label]) -> Rule:
    """An exception to the rule that is at fault, or if none is, a rule of its own."""
    book, marks = model.intake.book, model.intake.prepared(document).marks
    wanted = str(min(missed)) if missed else None
    for number in sorted(marks.rows.coordinates()[1].tolist()) if marks else ():
        assert book
        if (rule := book.rules[number]).label is not None and rule.weight is None:
            faults = model.routing.places(missed if rule.forbids else wrong)
            if model.routing.places([rule.label])[0] in faults:
                return Rule(wanted, "", parent=number)
    return Rule(wanted or str(min(wrong)), "", forbids=not missed)
