"""The workbench's state: the documents, the decisions, and the candidate that follows them."""

from pathlib import Path
from threading import Event, RLock
from typing import Any

import numpy as np

from sortal.base.errors import InputError, SortalError, warn
from sortal.classifier.classifier import Classifier
from sortal.classifier.intake import rule_text
from sortal.classifier.learning import can_learn
from sortal.classifier.model_file import save_model
from sortal.classifier.roll import RollCall
from sortal.corpus.corpus import Corpus
from sortal.corpus.label_map import renamed
from sortal.corpus.labels import Label
from sortal.corpus.names import UNSEEN, fold
from sortal.evaluation.promotion import Promotion
from sortal.rules import parse
from sortal.web.exchange import Refusal
from sortal.web.served import ServedModel
from sortal.web.workbench import teaching
from sortal.web.workbench.apart import Apart
from sortal.web.workbench.journal import Journal
from sortal.web.workbench.pool import Labelling, Pool, checked_labels, respelled
from sortal.web.workbench.review import Review, Version

_SECONDS_BETWEEN_LOOKS = 0.2
_MOST_POINTS = 200
_DROPPED_SHARE = 0.02  # of a model's documents, which a file may lack and still be its own


class Workbench:
    def __init__(
        self,
        served: ServedModel,
        journal: Journal,
        corpus: Corpus | None,
        validation: Corpus | None,
    ) -> None:
        self.served, self._journal, self._validation = served, journal, validation
        fields = served.current.model.fields if served.current else ()
        self.pool = Pool(tuple(corpus.fields.columns) if corpus else fields, corpus)
        self.review: Review | None = None  # of the latest candidate
        self.history: list[dict[str, Any]] = []
        self.fault: str | None = None  # of the latest training
        self.wanted = Event()  # nothing is trained until somebody opens the page
        self._standing: set[int] = set()
        self._changes = 0
        self._tried: Version | None = None
        self._lock, self._apart = RLock(), Apart()
        self._roll_calls: dict[tuple[str, int], RollCall] = {}
        self._kept_base: Classifier | None = None
        self.catch_up()

    @property
    def classifier(self) -> Classifier | None:
        return self.served.current.classifier if self.served.current else None

    @property
    def version(self) -> Version:
        return Version(self._changes, self.classifier.model_id if self.classifier else None)

    @property
    def is_training(self) -> bool:
        return self._tried != self.version

    @property
    def multilabel(self) -> bool:
        corpus, model = self.pool.corpus, self.classifier and self.classifier.model
        is_so = model and model.decider.multilabel and not model.is_rules_alone
        return bool(is_so or (corpus and corpus.multilabel) or self._journal.note("multilabel"))

    @property
    def rules(self) -> str | None:
        """Those saved here, until they are published or others are put in the served model."""
        with self._lock:
            self.retire_rules()
            own, saved = self._served_rules, self._journal.note("rules")
        text: str | None = saved["text"] if saved and own in saved["over"] else own
        return text

    def retire_rules(self) -> None:
        """Once published or replaced they stay so, even if the model goes back to what it had."""
        with self._lock:
            own, saved = self._served_rules, self._journal.note("rules")
            is_pending = self.classifier and saved and saved["over"]
            if is_pending and (own == saved["text"] or own not in saved["over"]):
                self._journal.keep("rules", saved | {"over": []})

    @property
    def _served_rules(self) -> Any:
        return self.classifier.rules if self.classifier else None

    def labels(self) -> list[Labelling]:
        with self._lock:
            labels = self._as_served(self.pool.labels(self._standing))
            if self.multilabel and self.classifier and self.pool.corpus:
                # A blank cell may mean "none of them", and does if the model learned it so.
                known = self._roll_call(self.classifier).labels
                labels = [
                    () if k == () and not own else own for own, k in zip(labels, known, strict=True)
                ]
            return labels

    def label_names(self, labels: list[Labelling]) -> list[Label]:
        served = self.classifier.model.routing.labels if self.classifier else []
        return sorted({*served, *(label for own in set(labels) for label in own or ())}, key=str)

    def open_rows(self) -> Any:
        with self._lock:
            given = self.pool.given
            ignored = [
                bool(a and not b) for a, b in zip(given, self._as_served(given), strict=True)
            ]
            return ~self.pool.looked_at(self._standing) & ~np.array(ignored, bool)

    def rows_by(self, skipped: bool) -> Any:
        """A mask of those that were given labels here, or else were only skipped."""
        with self._lock:
            pool = self.pool
            given = pool.looked_at(
                n for n in self._standing if pool.decided[n][1].labels is not None
            )
            return pool.looked_at(self._standing) & ~given if skipped else given

    def last_decision(self) -> int | None:
        """Of those made in the page."""
        with self._lock:
            own = (n for n in self._standing if self.pool.decided[n][1].source != "feedback")
            return max(own, default=None)

    def catch_up(self) -> None:
        """Take in the journal's new decisions."""
        with self._lock:
            latest = max(self.pool.decided, default=0)
            for decision, stands in self._journal.decisions(after=latest):
                self.pool.add(decision)
                self._standing |= {decision.id} if stands else set()
                self._changes += 1

    def decide(
        self, document: int | dict[str, str], labels: list[Label] | None, key: int | None = None
    ) -> int:
        """For a row, or for any text. No labels at all skips it."""
        with self._lock:
            if isinstance(document, int):
                if key not in (None, self.pool.key(self.row(document))):
                    raise Refusal(409, "The documents have changed. Reload the page.")
                document = self.pool.document(document)
            if not any(map(str.strip, document.values())):
                raise InputError("The text is empty, so there is nothing to learn from.")
            if labels is not None:
                labels = checked_labels(labels, self.label_names(self.labels()), self.multilabel)
                if ignored := [x for x in labels if not self._as_served([(x,)])[0]]:
                    raise InputError(f"The model's label map ignores {ignored[0]!r}.")
            number = self._journal.decide(document, labels, "workbench")
            self.catch_up()
        return number

    def undo(self, decision: int) -> int:
        """Gives its row."""
        with self._lock:
            if decision not in self._standing:
                raise Refusal(409, "That decision is undone already.")
            self._journal.undo(decision)
            self._standing.remove(decision)
            self._changes += 1
            return self.pool.decided[decision][0][0]

    def row(self, row: int) -> int:
        if not 0 <= row < len(self.pool):
            raise Refusal(404, f"There is no document {row}. Reload the page.")
        return row

    def save_rules(self, text: str) -> None:
        with self._lock:
            saved = self._journal.note("rules") or {"over": [], "text": None}
            over = list({*saved["over"], saved["text"], self._served_rules})
            self._journal.keep("rules", {"text": self.checked_rules(text), "over": over})
            self._changes += 1

    def checked_rules(self, text: str) -> str | None:
        book = parse(rule_text(text + "\n"))
        fields = self.pool.fields
        if odd := [name for name in book.fields if fold(name) not in map(fold, fields + UNSEEN)]:
            raise InputError(f"There is no field {odd[0]!r}, only {', '.join(map(repr, fields))}.")
        return book.source if book.rules else None

    def allow_several_labels(self) -> None:
        with self._lock:
            self._journal.keep("multilabel", True)
            self._changes += 1

    def keep_training(self, stop: Event) -> None:
        while not stop.wait(_SECONDS_BETWEEN_LOOKS):
            if self.wanted.is_set() and self.is_training:
                self._train()
        self._apart.close()

    def _train(self) -> None:
        version = self.version
        try:
            job = self._job()
            review = Review(job, self._apart.call(teaching.build, job), version)
        except Exception as error:  # the page says so, and the next change tries again
            self.fault = str(error) if isinstance(error, SortalError) else repr(error)
            warn(f"Cannot train a candidate: {self.fault}")
        else:
            self.review, self.fault = review, None
            if (point := review.figures()) and [point] != self.history[-1:]:
                self.history = [*self.history, point][-_MOST_POINTS:]
        self._tried = version

    def _job(self) -> teaching.Job:
        with self._lock:
            served, documents, groups = self.classifier, self.pool.documents(), self.pool.groups()
            labels, still_open = self.labels(), self.open_rows()
        known, lost, base = list[Labelling]([None] * len(labels)), 0, None
        if served:
            known, lost = self._known(served, labels)
            model = served.model
            if lost and can_learn(model) and model.decider.multilabel == self.multilabel:
                base, lost = self._base(served, labels, lost), 0
        unlearned = served.model.intake.unlearned if served else ()
        return teaching.Job(
            documents, labels, groups, still_open, self.multilabel, self.rules, unlearned,
            served, known, base, lost, self.served.threads,
        )  # fmt: skip

    def _roll_call(self, classifier: Classifier) -> RollCall:
        with self._lock:
            key = classifier.model_id, len(self.pool)
            if key not in self._roll_calls:
                call = RollCall(classifier.model, self.pool.documents(), 1)
                self._roll_calls = dict(list(self._roll_calls.items())[-1:]) | {key: call}
            return self._roll_calls[key]

    def _known(
        self, classifier: Classifier, labels: list[Labelling]
    ) -> tuple[list[Labelling], int]:
        """What it has learned of each document, and how many others it knows."""
        call = self._roll_call(classifier)
        known = self._as_served(call.labels[: len(labels)])
        if not classifier.model.decider.multilabel:  # a text may have come with several in turn
            known = [
                (now if now and now[0] in own else own[:1]) if own else None
                for own, now in zip(known, labels, strict=True)
            ]
        is_few = call.absent <= _DROPPED_SHARE * classifier.model.summary.documents
        return known, 0 if is_few else call.absent

    def _base(self, served: Classifier, labels: list[Labelling], others: int) -> teaching.Base:
        """The model as it was before Publish, since it cannot unlearn what is undone later."""
        wanted = self._journal.note(f"base of {served.model_id}")
        if wanted and self._base_path.exists():
            if not self._kept_base or self._kept_base.model_id != wanted:
                self._kept_base = self.served.loaded(self._base_path)
            known, its_others = self._known(self._kept_base, labels)
            if self._kept_base.model_id == wanted and its_others >= others:
                return teaching.Base(self._kept_base, known)
        return teaching.Base(served, self._known(served, labels)[0])

    def keep_base(self, base: Classifier, candidate: str) -> None:
        """For `_base` to find, once that candidate is served."""
        path = self.served.path
        save_model(base.model, self._base_path, path if path.exists() else None)
        self._journal.keep(f"base of {candidate}", base.model_id)

    @property
    def _base_path(self) -> Path:
        return self.served.path.with_name(f"{self.served.path.name}.base")

    def _as_served(self, labels: list[Labelling]) -> list[Labelling]:
        """Under the served model's map and spellings. A label that it ignores is no label."""
        if not self.classifier:
            return labels
        routing = self.classifier.model.routing
        names = list({label for own in set(labels) for label in own or ()})
        news = {
            old: new
            for old, new in zip(names, renamed(names, routing.label_map), strict=True)
            if new is not None
        }
        news = dict(zip(news, respelled(list(news.values()), routing.labels), strict=True))
        changed = {
            own: own and (tuple(dict.fromkeys(news[x] for x in own if x in news)) or None)
            for own in set(labels)
        }
        return [changed[own] for own in labels]

    def check(self, job: teaching.Job, candidate: Classifier) -> Promotion:
        corpus = self._validation
        validation = corpus and (corpus.fields, corpus.label_series)
        return self._apart.call(teaching.check, job, candidate, validation)
