"""`Recommender`: what people of like taste liked, as in WebDoggie and Firefly."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from sortal.base.arrays import Array
from sortal.base.errors import InputError, NotFittedError
from sortal.base.extras import require_extra
from sortal.base.options import number, thread_option, whole_number
from sortal.corpus.documents import as_documents, is_missing, to_list
from sortal.index.counting import count_terms
from sortal.index.terms import Terms
from sortal.search.ranker import Ranker

_FACTORS, _REGULARIZATION, _CONFIDENCE, _ITERATIONS = 32, 30.0, 10.0, 15
_TEXT_NEIGHBOURS, _TEXT_DOUBT = 10, 0.25  # the doubt is a cosine with an item that no one likes
_REASONS = 3
_LIKED, _DISLIKED, _STRAY_SHARE = 0.6, 0.3, 0.02


class Recommendation(NamedTuple):
    item: Any
    score: float
    basis: str  # "people", "text" for an item that nobody has rated, or "popular"
    because: list[Any]  # items that the user likes, or for "text" the rated ones that it resembles


class Recommender:
    """Factors of who likes what, by `implicit`'s alternating least squares.

    A rating of `liked` or more is a like. By default that is above the middle of the scale by a
    tenth of its span, so 4 of 1 to 5.
    """

    def __init__(self, liked: float | None = None, seed: int = 0, threads: int | None = None):
        self.liked, self.seed, self.threads = liked, seed, threads

    def fit(
        self, users: Any, items: Any, ratings: Any = None, texts: Mapping[Any, str] | None = None
    ) -> Self:
        """Of two ratings of an item by one user the later holds. `texts` describe items by id."""
        require_extra("reader", "Recommending")
        self._users, rows = _numbered(users, "user")
        self._items, columns = _numbered(items, "item")
        values = _numbers([1] * len(rows) if ratings is None else ratings)
        if not len(rows) == len(columns) == len(values):
            raise InputError("There must be as many users as items and ratings: one for each row.")
        rated, texts = len(self._items), {} if texts is None else dict(texts)
        last = pl.Series(rows * rated + columns).is_last_distinct().to_numpy()
        self._tabulate(rows[last], columns[last], values[last])
        self._learn_factors()
        for item in texts:
            self._items.setdefault(item, len(self._items))
        self._names = list(self._items)
        self._find_lookalikes([texts.get(item) or "" for item in self._names], rated)
        return self

    def recommend(self, user: Any, top: int = 10, unrated: bool = False) -> list[Recommendation]:
        """Items that the user has not rated. With `unrated`, only those that nobody has."""
        if not hasattr(self, "_names"):
            raise NotFittedError("This Recommender has no ratings yet. Call fit first.")
        if (row := self._users.get(user)) is None:
            example = next(iter(self._users))
            raise InputError(f"No rating is by {user!r}. Users are such as {example!r}.")
        liked, seen = self._likes[row].indices, self._opinions[row].indices
        by_people, basis = self._by_people(row), "people"
        if not by_people.any():
            is_approved = self._opinions.sum(axis=0).A1 > 0
            by_people, basis = self._popularity * is_approved, "popular"
        by_people[seen] = 0
        known = by_people.copy()
        known[liked] = 1
        shares = self._likeness * known[self._lookalikes]
        scores = np.append(np.zeros_like(by_people) if unrated else by_people, shares.sum(axis=1))
        best = np.argsort(-scores, kind="stable")[: whole_number("top", top, 1)]

        def recommendation(item: int) -> Recommendation:
            if (new := item - len(by_people)) >= 0:
                own_basis, others, parts = "text", self._lookalikes[new], shares[new]
            else:  # the cosine of the two items' admirers, but for a factor
                both = (self._admirers[liked] @ self._admirers[item].T).toarray()[:, 0]
                own_basis, others, parts = basis, liked, both / self._popularity[liked] ** 0.5
            strongest = np.argsort(-parts, kind="stable")[:_REASONS]
            because = [self._names[other] for other in others[strongest[parts[strongest] > 0]]]
            return Recommendation(self._names[item], float(scores[item]), own_basis, because)

        return [recommendation(item) for item in best.tolist() if scores[item] > 0]

    def _by_people(self, row: int) -> Array:
        """Factors know only of likes, and guess even without evidence.

        So an item must also be more liked than disliked among those who share a like with the user.
        """
        shared = self._likes[row] @ self._admirers
        votes = (shared @ self._opinions).toarray()[0]
        votes[self._opinions[row].indices] = 0
        return np.where(votes > 0, (self._item_factors @ self._user_factors[row]).clip(1e-6), 0)

    def _tabulate(self, rows: Array, columns: Array, values: Array) -> None:
        """By [user, item]. An opinion is 1, -1 or a stored 0, so that it shows what was rated."""
        from scipy.sparse import csr_matrix

        given = self.liked
        self.liked_ = _least_liked(values) if given is None else number("liked", given, -1e9, 1e9)
        if not (likes := values >= self.liked_).any():
            raise InputError(f"No rating is {self.liked_:g} or more. Lower --liked.")
        dislikes = ~likes & (values <= _on_scale(values, _DISLIKED))
        shape = len(self._users), len(self._items)
        self._opinions = csr_matrix((1.0 * likes - dislikes, (rows, columns)), shape)
        self._likes = (self._opinions > 0).astype(np.float32)
        self._admirers = self._likes.T.tocsr()
        self._popularity = self._admirers.getnnz(axis=1) / len(self._users)

    def _learn_factors(self) -> None:
        from implicit.cpu.als import AlternatingLeastSquares
        from threadpoolctl import threadpool_limits

        likes = self._likes
        # With as many factors as users, they would learn each one by heart and predict nothing.
        factors = int(np.clip(min(likes.shape) // 4, 2, _FACTORS))
        regularization = _REGULARIZATION * min(likes.nnz / 40_000, 1) ** 0.5
        with threadpool_limits(1, "blas"):
            model = AlternatingLeastSquares(
                factors, regularization, _CONFIDENCE, iterations=_ITERATIONS,
                num_threads=thread_option(self.threads) or 0,
                random_state=whole_number("seed", self.seed, 0, 2**32 - 1),
            )  # fmt: skip
            model.fit(likes, show_progress=False)
        self._user_factors, self._item_factors = model.user_factors, model.item_factors

    def _find_lookalikes(self, texts: list[str], rated: int) -> None:
        """An unrated item takes its score from the rated ones with the nearest text."""
        self._lookalikes, self._likeness = np.zeros((0, 1), int), np.zeros((0, 1))
        if len(texts) == rated:
            return
        if not any(texts[:rated]):
            raise InputError(
                f"No item that has a text is rated: ratings are of such as {self._names[0]!r}, and "
                f"texts of such as {self._names[rated]!r}. Name the column of items with --id."
            )
        threads = thread_option(self.threads)
        counts = count_terms(as_documents(texts[:rated]), Terms(), threads)
        ranker = Ranker(counts, Terms(), "tfidf", threads)
        found, cosines = ranker.best(ranker.vectors(as_documents(texts[rated:])), _TEXT_NEIGHBOURS)
        weights = cosines**2
        self._lookalikes = found
        self._likeness = weights / (weights.sum(axis=1, keepdims=True) + _TEXT_DOUBT**2)


def _numbered(column: Any, role: str) -> tuple[dict[Any, int], Array]:
    values = to_list(column)
    numbers = {value: at for at, value in enumerate(dict.fromkeys(values))}
    if not values or any(map(is_missing, numbers)):
        raise InputError(f"Every rating needs its {role}, and there must be at least one.")
    return numbers, np.fromiter(map(numbers.__getitem__, values), np.int64, len(values))


def _numbers(ratings: Any) -> Array:
    try:
        if np.isfinite(values := np.array(to_list(ratings), float)).all() and values.ndim == 1:
            return values
    except (ValueError, TypeError):
        pass
    raise InputError("Every rating must be a number.")


def _least_liked(ratings: Array) -> float:
    least = _on_scale(ratings, _LIKED)
    if np.mean(ratings >= least) < _STRAY_SHARE and len(np.unique(ratings[ratings < least])) > 1:
        raise InputError(
            f"A few ratings, up to {ratings.max():g}, are far above the rest. Mend them, or say "
            "with --liked which ratings are likes."
        )
    return least


def _on_scale(ratings: Array, share: float) -> float:
    """A scale starts at 1, or at the lowest rating if that is less."""
    lowest = min(ratings.min(), 1)
    return float(lowest + share * (ratings.max() - lowest))
