"""`SearchIndex`."""

import json
import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np

from sortal.base.errors import EmptyInputError, InputError, NotFittedError, OptionError, warn
from sortal.base.files import StrPath, is_url
from sortal.base.options import one_of, thread_option, whole_number
from sortal.corpus.documents import DEFAULT_FIELD, as_documents, is_missing, one_document, to_list
from sortal.index.options import block_recipes
from sortal.index.terms import Terms
from sortal.search.boolean import Query, may_be_boolean, satisfying, understood
from sortal.search.feedback import refined
from sortal.search.hits import Answers, Hits
from sortal.search.index_file import Provenance, load_index, save_index, stamp_of
from sortal.search.ranker import RANKINGS, Ranker
from sortal.search.shelf import Changes, File, Shelf, parts_of


class SearchIndex:
    """Documents to search: texts as `Classifier` takes them, or files through `refresh`.

    >>> index = SearchIndex(["My card never came", "Refund my order"], ids=["a", "b"])
    >>> index.query("lost card").ids
    ['a']
    """

    def __init__(
        self,
        texts: Any = None,
        ids: Iterable[Any] | None = None,
        *,
        stem: str | None = None,
        stop_words: str | Collection[str] | None = None,
        threads: int | None = None,
    ) -> None:
        self._threads = thread_option(threads)
        shelf = Shelf.empty(block_recipes({"stem": stem, "stop_words": stop_words})[0].terms)
        if texts is not None:
            count = len(documents := as_documents(texts))
            names = [None] * count if ids is None else list(map(_plain_id, to_list(ids)))
            if len(names) != count:
                raise InputError(f"There are {count:,} texts, but {len(names):,} ids.")
            shelf = shelf.rearranged(np.arange(count), names, parts_of(documents), self._threads)
        self._hold(shelf, Provenance())

    @classmethod
    def load(cls, path: StrPath, threads: int | None = None) -> Self:
        index, file = cls(threads=threads), _as_it_is_now(path)
        index._hold(*load_index(path, index._threads))
        index._loaded_from = file
        return index

    def save(self, path: StrPath) -> None:
        """The file holds the documents' text, so a new one is for its owner alone.

        The file that it was loaded from is left as it is, unless either has changed since.
        """
        if not self._loaded_from or self._loaded_from != _as_it_is_now(path):
            save_index(path, self._filled, self._provenance)

    def __len__(self) -> int:
        return len(self._shelf)

    @property
    def terms(self) -> Terms:
        return self._shelf.terms

    def refresh(
        self,
        data: StrPath,
        *,
        text: str | Sequence[str] | None = None,
        id: str | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        ignore: Iterable[StrPath] = (),
    ) -> Changes:
        """Hold just what `data` holds now. A file that has not changed is not read again."""
        from sortal.corpus.reader import Reader
        from sortal.search.sources import Contents, origins_of

        reader = Reader(data, False, text=text, id=id, sheet=sheet, encoding=encoding)
        place = os.fspath(data) if is_url(data) else str(reader.path.resolve())
        now = Provenance(place, json.dumps([reader.wanted.text, id, sheet, encoding]))
        old, ignored = self._shelf, {_name_within(place, path) for path in ignore}
        is_same = (self._provenance.place, self._provenance.options) == (now.place, now.options)
        known = self._provenance.rows_by_file() if is_same else {}
        rows, names, fresh, files = list[int](), list[Any](), Contents([], []), []
        for name, _, stamp, read in origins_of(reader):
            if (own := known.get((name, stamp))) is not None:
                names += old.names[own.start : own.stop]
            elif name not in ignored and (contents := read()):
                first = len(old) + len(fresh.names)
                own = range(first, first + len(contents.names))
                names += contents.names
                fresh.names.extend(contents.names)
                fresh.parts.extend(contents.parts)
            else:
                continue
            rows += own
            files.append(File(name, stamp, len(own)))
        if not rows:
            raise EmptyInputError(f"{data} is empty: it holds no documents.")
        if (now := now._replace(files=tuple(files))) == self._provenance:
            changes = Changes(len(old), 0, 0, 0)
        else:
            self._hold(old.rearranged(np.array(rows), names, fresh.parts, self._threads), now)
            changes = self._shelf.changes_since(old)
        if repeated := [id for id, count in Counter(self._shelf.ids).items() if count > 1]:
            warn(f"Several documents have the id {repeated[0]!r}. Name another column with --id.")
        return changes

    def query(
        self,
        text: str = "",
        *,
        like: str | Mapping[str, str] | None = None,
        relevant: Iterable[Any] = (),
        irrelevant: Iterable[Any] = (),
        exclude: Iterable[Any] = (),
        top: int = 10,
        ranking: str = "bm25",
        boolean: bool | None = None,
    ) -> Hits:
        """The best documents for some words, a Boolean query, or a document that they are `like`.

        The ids of `relevant` and `irrelevant` documents refine the query. The latter are left out
        of the answer, as are those to `exclude`.
        """
        if not isinstance(text, str):
            raise InputError("Give one query here, as a string. For several, use query_all.")
        ranker, top = self._ranker(ranking), whole_number("top", top, 1)
        query = understood(text, boolean) if text.strip() else Query("")
        example = [] if like is None else as_documents([like]).visible().texts()
        vector = ranker.vectors(one_document("\n".join([query.words, *example]), (DEFAULT_FIELD,)))
        good, bad = self._rows(relevant), self._rows(irrelevant)
        if good & bad:
            raise OptionError(
                f"{self._shelf.ids[min(good & bad)]!r} is both relevant and irrelevant."
            )
        if good or bad:
            judged = (ranker.rows.take(np.array(sorted(own), int)) for own in (good, bad))
            vector = refined(vector, *judged)
        barred = list(bad | self._rows(exclude))
        if query.condition is None:
            found, scores = ranker.best(vector, top + len(barred))
            if barred:
                kept = np.flatnonzero(~np.isin(found[0], barred))[:top]
                found, scores = found[:, kept], scores[:, kept]
        else:
            order = np.argsort(-(scores := ranker.scores(vector)), kind="stable")
            order = order[scores[order] > 0] if query.needs_a_word else order
            rows = satisfying(query.condition, order[~np.isin(order, barred)], self._shelf, ranker)
            scores = scores[found := np.fromiter(islice(rows, top), np.int64)[None]]
        return Hits(Answers(self._shelf, ranker, vector, found, scores))

    def query_all(
        self, texts: Any, *, top: int = 10, ranking: str = "bm25", boolean: bool | None = None
    ) -> list[Hits]:
        """`query` for each text, and many times faster."""
        ranker, documents = self._ranker(ranking), as_documents(texts).visible()
        texts = documents.texts() if len(documents.fields) > 1 else documents.parts()
        vectors = ranker.vectors(documents if len(documents.fields) == 1 else as_documents(texts))
        found, scores = ranker.best(vectors, whole_number("top", top, 1))
        answers = Answers(self._shelf, ranker, vectors, found, scores)
        return [
            self.query(text, top=top, ranking=ranking, boolean=boolean)
            if may_be_boolean(text, boolean)
            else Hits(answers, number)
            for number, text in enumerate(texts)
        ]

    def ids_from(self, path: StrPath) -> list[Any]:
        """Of the documents that were read from this file of a folder."""
        name, files = _name_within(self._provenance.place, path), self._provenance.rows_by_file()
        return [
            self._shelf.ids[row] for (own, _), rows in files.items() if own == name for row in rows
        ]

    def _hold(self, shelf: Shelf, provenance: Provenance) -> None:
        self._shelf, self._provenance = shelf, provenance
        self._loaded_from: tuple[Path, str] | None = None
        self._rankers: dict[str, Ranker] = {}
        self._by_id: dict[str, list[int]] = {}

    @property
    def _filled(self) -> Shelf:
        if not len(self):
            raise NotFittedError("This index has no documents. Give it texts, or call refresh.")
        return self._shelf

    def _ranker(self, ranking: str) -> Ranker:
        if one_of("ranking", ranking, RANKINGS) not in self._rankers:
            shelf = self._filled
            self._rankers[ranking] = Ranker(shelf.counts, shelf.terms, ranking, self._threads)
        return self._rankers[ranking]

    def _rows(self, ids: Any) -> set[int]:
        """Ids are compared as text, which is all that a command line has."""
        if not (
            wanted := list(map(str, [ids] if isinstance(ids, str | int | np.integer) else ids))
        ):
            return set()
        if not self._by_id:
            by_id: dict[str, list[int]] = {}
            for row, own in enumerate(self._shelf.ids):
                by_id.setdefault(str(own), []).append(row)
            self._by_id = by_id
        if unknown := [own for own in wanted if own not in self._by_id]:
            example = self._shelf.ids[0]
            raise InputError(f"No document has the id {unknown[0]!r}. Ids are such as {example!r}.")
        return {row for own in wanted for row in self._by_id[own]}


def _as_it_is_now(path: StrPath) -> tuple[Path, str] | None:
    file = Path(path).expanduser().absolute()
    return (file, stamp) if (stamp := stamp_of(file)) else None


def _plain_id(value: Any) -> int | str | None:
    if is_missing(value):
        return None
    return int(value) if isinstance(value, Integral) else str(value)


def _name_within(folder: str, path: StrPath) -> str | None:
    real = Path(path).resolve()
    return real.relative_to(folder).as_posix() if folder and real.is_relative_to(folder) else None
