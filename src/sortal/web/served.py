"""The model in service. A replaced file takes over only once it has loaded and answered."""

import logging
from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import chain
from pathlib import Path
from threading import Event, Lock
from typing import Any

from sortal.base import limits
from sortal.classifier.classifier import Classifier, load
from sortal.classifier.predictions import JsonResults, with_ids
from sortal.corpus.documents import Documents, as_documents, one_document
from sortal.web import metrics
from sortal.web.exchange import Refusal

_SECONDS_BETWEEN_LOOKS = 0.25
_log = logging.getLogger("sortal")


class Service:
    """One model, ready to answer."""

    def __init__(self, classifier: Classifier) -> None:
        self.classifier, self.model = classifier, classifier.model
        self.is_quick = not self.model.meaning
        self._results, labels = JsonResults(self.model), self.model.routing.labels
        self._counter = cache(
            lambda label: metrics.LABELS.labels(
                str(labels[label]).encode(errors="replace").decode()
            )
        )
        # So that no request waits for a kernel to load.
        self._results.bodies(as_documents(["a 1234567 text", ""], self.model.fields), 1, True)

    def predict(self, texts: list[Any], ids: Iterable[Any], top: int) -> str:
        """The results as JSON, without their brackets."""
        if len(texts) == 1:
            document = one_document(texts[0], self.model.fields)
            return "".join(with_ids(ids, self._answer(document, top)))
        scores_each = min(top or limits.LABELS, len(self.model.routing.labels))
        if len(texts) * scores_each > limits.REQUEST_SCORES:
            raise Refusal(
                413, f"That asks for over {limits.REQUEST_SCORES:,} scores, the limit. Lower top."
            )
        # One thread, so that a large batch leaves a core for the small requests.
        pieces = self.model.in_chunks(
            lambda chunk: self._answer(chunk, top), self.documents(texts), 1
        )
        return ", ".join(with_ids(ids, chain(*pieces)))

    def documents(self, texts: list[Any]) -> Documents:
        """Plain texts may stand among mappings of fields."""
        fields = self.model.fields
        if not texts or len({isinstance(text, dict) for text in texts}) == 1:
            return as_documents(texts, fields)
        return as_documents(
            [dict(zip(fields, one_document(t, fields).parts(), strict=True)) for t in texts], fields
        )

    def explain(self, texts: list[Any], ids: Iterable[Any], top: int) -> str:
        return ", ".join(with_ids(ids, self._results.bodies(self.documents(texts), top, True)))

    def _answer(self, documents: Documents, top: int) -> list[str]:
        decisions = self.model.decide(documents)
        metrics.DOCUMENTS.inc(len(documents))
        if unsure := len(decisions.unsure.nonzero()[0]):
            metrics.UNSURE.inc(unsure)
        for label, count in Counter(decisions.assigned.nonzero()[1].tolist()).items():
            self._counter(label).inc(count)
        return self._results.described(decisions, top)


class ServedModel:
    def __init__(self, path: Path, embed: bool | str | None, threads: int | None) -> None:
        """There may be no file yet."""
        self.path, self.threads, self._embed, self._looking = path, threads, embed, Lock()
        self.current: Service | None = None
        self.fault: str | None = None  # why the file is not the model in service
        self._stamp = self._look()
        if self._stamp:
            self._load()

    @property
    def service(self) -> Service:
        if not self.current:
            raise Refusal(503, "There is no model yet. Label some documents, and publish one.")
        return self.current

    def watch(self, stop: Event) -> None:
        while not stop.wait(_SECONDS_BETWEEN_LOOKS):
            self.refresh()

    def refresh(self) -> None:
        with self._looking:
            if (stamp := self._look()) == self._stamp:
                return
            self._stamp = stamp
            try:
                self._load()
            except Exception as error:  # whatever it is, the old model goes on
                self.fault = str(error)
                _log.warning("Kept the model in service. %s", error)
            else:
                _log.warning("Now serving model %s.", self.service.model.id)
            metrics.RELOADS.labels("refused" if self.fault else "loaded").inc()

    def loaded(self, path: Path) -> Classifier:
        return load(path, embed=self._embed, threads=self.threads)

    def _load(self) -> None:
        self.current, self.fault = Service(self.loaded(self.path)), None
        metrics.MODEL.clear()
        metrics.MODEL.labels(self.current.model.id).set(1)

    def _look(self) -> tuple[int, ...] | None:
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
