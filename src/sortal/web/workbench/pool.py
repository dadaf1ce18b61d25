"""The workbench's documents: those of the file, and any others that were decided on."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sortal.base.errors import InputError, NoLabelsError
from sortal.classifier.classifier import Classifier
from sortal.corpus.corpus import Corpus
from sortal.corpus.documents import Documents, as_documents
from sortal.corpus.labels import Label, matches_of
from sortal.corpus.names import LABEL, ends_in, fold, main_field
from sortal.corpus.reading import read, read_unlabelled
from sortal.corpus.table import listed
from sortal.web.workbench.journal import Decision

Labelling = tuple[Label, ...] | None  # None: not labelled
_LONGEST_LABEL = 200


def is_alike(one: Labelling, other: Labelling) -> bool:
    return one == other or bool(one and other and set(one) == set(other))


def read_partly(path: Path, like: Classifier | None, options: dict[str, Any]) -> Corpus:
    """With whatever labels it has. A column that merely might hold them is left alone."""
    try:
        corpus = read(path, like=like, keep_unlabelled=True, **options)
        known = like and any(
            at is not None for at in matches_of(map(str, corpus.schema.labels), [*like.classes_])
        )
        if options["label"] or known or all(ends_in(name, LABEL) for name in corpus.label_columns):
            return corpus
        note = f"If {listed(corpus.label_columns)} holds the labels, add --label."
        return replace(corpus, label_series=None, label_columns=(), notes=[note])
    except NoLabelsError:
        pass
    own = {name: options[name] for name in ("text", "id", "sheet", "encoding")}
    corpus = read_unlabelled(path, like=like, **own)
    return replace(
        corpus,
        notes=[*corpus.notes, f"{path} is read without labels. If it has some, add --label."],
    )


def checked_labels(given: Iterable[Label], known: Sequence[Label], multilabel: bool) -> list[Label]:
    """In the known labels' spellings."""
    tidy = [" ".join(label.split()) if isinstance(label, str) else label for label in given]
    labels = list(dict.fromkeys(respelled(tidy, known)))
    if not multilabel and len(labels) != 1:
        raise InputError(f"labels: a document has just one here, and {len(labels)} were given.")
    for label in labels:
        if label not in known and not 0 < len(str(label)) <= _LONGEST_LABEL:
            raise InputError(f"labels: a new label has 1 to {_LONGEST_LABEL} characters.")
        if known and isinstance(label, str) != isinstance(known[0], str):
            raise InputError(f"labels: the model's are numbers, and {label!r} is not one.")
        if known and isinstance(known[0], int) and not isinstance(label, int):
            raise InputError(f"labels: the model's are whole numbers, and {label!r} is not one.")
    return labels


def respelled(labels: list[Label], known: Sequence[Label]) -> list[Label]:
    def new(label: Label) -> Label:
        if not known or isinstance(known[0], str):
            return str(label)
        return int(label) if isinstance(label, str) and label.isdecimal() else label

    places = matches_of(labels, list(known))
    return [
        new(label) if at is None else known[at] for label, at in zip(labels, places, strict=True)
    ]


class Pool:
    """Rows are only ever added. A decision holds for every copy of its text."""

    def __init__(self, fields: tuple[str, ...], corpus: Corpus | None) -> None:
        self.fields, self.corpus = fields, corpus
        self.texts: list[tuple[str, ...]] = corpus.fields.select(fields).rows() if corpus else []
        self.ids: list[Any] = (
            [own if isinstance(own, int) else str(own) for own in corpus.ids] if corpus else []
        )
        cells = (corpus and corpus.labels) or [None] * len(self.texts)
        self.given: list[Labelling] = [
            (own,) if isinstance(own, str) else tuple(own or ()) or None for own in cells
        ]
        self.copies: dict[tuple[str, ...], list[int]] = {}
        for row, text in enumerate(self.texts):
            self.copies.setdefault(text, []).append(row)
        self.decided: dict[int, tuple[list[int], Decision]] = {}  # by its id, with its rows

    def __len__(self) -> int:
        return len(self.texts)

    def document(self, row: int) -> dict[str, str]:
        return dict(zip(self.fields, self.texts[row], strict=True))

    def key(self, row: int) -> int:
        """By which a page shows that it means this very text."""
        return zlib.crc32("\0".join(self.texts[row]).encode(errors="replace"))

    def documents(self) -> Documents:
        columns = ([text[at] for text in self.texts] for at in range(len(self.fields)))
        return as_documents(dict(zip(self.fields, columns, strict=True)))

    def groups(self) -> list[Any] | None:
        if not self.corpus or self.corpus.groups is None:
            return None
        return [*self.corpus.groups.to_list(), *[None] * (len(self) - len(self.corpus))]

    def add(self, decision: Decision) -> None:
        stored = {fold(name): text for name, text in decision.document.items()}
        # The main field may have had another name when the decision was made.
        stored.setdefault(
            fold(main_field(self.fields)), decision.document[main_field(list(decision.document))]
        )
        text = tuple(stored.get(fold(field), "") for field in self.fields)
        if text not in self.copies:
            self.copies[text] = [len(self.texts)]
            self.texts.append(text)
            self.ids.append(f"{decision.source}-{decision.id}")
            self.given.append(None)
        self.decided[decision.id] = self.copies[text], decision._replace(document={})

    def labels(self, decisions: Iterable[int]) -> list[Labelling]:
        """Each row's, after these decisions. A skip leaves a label as it was."""
        labels = list(self.given)
        for rows, decision in (self.decided[n] for n in sorted(decisions) if n in self.decided):
            for row in rows if decision.labels is not None else ():
                labels[row] = tuple(decision.labels or ())
        return labels

    def looked_at(self, decisions: Iterable[int]) -> Any:
        mask = np.zeros(len(self), bool)
        mask[[row for number in decisions for row in self.decided[number][0]]] = True
        return mask
