"""Simulated readers on 20newsgroups, and recommendations on movielens_small."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import sortal
from benchmarks.corpora import Split, read_split
from benchmarks.tables import print_table
from sortal.reader.profile import Taste, Text
from sortal.reader.watching import THRESHOLD, relevant_news

READERS, ITEMS, RATED, TOP = 40, 1000, 20, 10
HELD_OUT_SHARE, LIKED = 0.2, 4


def posting(text: str) -> dict[str, str]:
    """As a feed would give it: without the headers, which all but name the group."""
    head, _, body = text.partition("\n\n")
    return {"title": head.partition("Subject:")[2].partition("\n")[0], "text": body or "-"}


def simulated_reader(data: Split, seed: int, way: str, folder: Path) -> list[float]:
    """Precision at 10 and average precision of the unread list, and the share that is liked."""
    random = np.random.default_rng(seed)
    groups = random.choice(sorted(set(data.labels)), 2, replace=False)
    rows = random.permutation(len(data.texts))[:ITEMS].tolist()
    items = pl.DataFrame([posting(data.texts[row]) for row in rows]).with_row_index("id")
    items.write_parquet(folder / "items.parquet")
    with sortal.ReadingList(folder / f"{seed} {way}.sqlite") as reader:
        ids = reader.add(folder / "items.parquet")
        liked = {id: data.labels[row] in groups for id, row in zip(ids, rows, strict=True)}
        for number in range(RATED):
            id = ids[number] if way == "at random" else reader.unread(top=1)[0].id
            reader.rate(id, 5 if liked[id] else 1)
        hits = np.array([liked[item.id] for item in reader.unread(top=ITEMS)])
    precisions = np.cumsum(hits) / np.arange(1, len(hits) + 1)
    return [precisions[TOP - 1], precisions[hits].mean(), hits.mean()]


def reader_rows(data: Split, readers: int = READERS) -> list[list[str]]:
    rows = []
    with TemporaryDirectory() as folder:
        for way in ("at random", "from the top of the list"):
            figures = [simulated_reader(data, seed, way, Path(folder)) for seed in range(readers)]
            rows.append([f"20 {way}", *(f"{100 * own:.1f}" for own in np.mean(figures, axis=0))])
    return rows


def watch_rows(data: Split, thresholds: tuple[float, ...] = (THRESHOLD,)) -> list[list[str]]:
    """A reader likes ten postings of one group, and a page gains a posting of any group."""
    labels, shares = np.array(data.labels), []
    for seed, group in enumerate(np.unique(labels)):
        rows = np.random.default_rng(seed).permutation(len(labels))
        own, others = rows[labels[rows] == group], rows[labels[rows] != group]
        texts = [Text(*posting(data.texts[r]).values()) for r in (*own[:10], *others[:190])]
        taste = Taste("", "english", texts, [1] * 10 + [0] * 190)
        added = (
            " ".join(posting(data.texts[r])["text"].split())
            for r in (*own[10:30], *others[190:210])
        )
        scores = np.array([getattr(relevant_news("", new, taste, 0), "score", 0) for new in added])
        shares.append([(scores.reshape(2, -1) >= cut).mean(axis=1) for cut in thresholds])
    pairs = zip(thresholds, np.mean(shares, axis=0), strict=True)
    return [[f"{cut:g}", *(f"{100 * share:.1f}" for share in pair)] for cut, pair in pairs]


def split_by_time(ratings: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    ratings = ratings.sort("timestamp", "movieId")
    is_late = (pl.int_range(pl.len()) >= (1 - HELD_OUT_SHARE) * pl.len()).over("userId")
    return ratings.filter(~is_late), ratings.filter(is_late)


def ndcg(ranked: list[int], liked: set[int]) -> float:
    gains = 1 / np.log2(np.arange(2, TOP + 2))
    found = sum(gain for gain, item in zip(gains, ranked, strict=False) if item in liked)
    return found / gains[: len(liked)].sum()


def by_user(ratings: pl.DataFrame) -> dict[int, set[int]]:
    return {user: set(own) for user, own in ratings.group_by("userId").agg("movieId").iter_rows()}


def recommender_rows(ratings: pl.DataFrame, texts: dict[int, str]) -> list[list[str]]:
    known, later = split_by_time(ratings)
    seen, wanted = by_user(known), by_user(later.filter(pl.col("rating") >= LIKED))
    model = sortal.Recommender().fit(known["userId"], known["movieId"], known["rating"], texts)
    unrated = sorted(texts.keys() - set(known["movieId"]))
    wanted_unrated = {user: own for user in wanted if (own := wanted[user].intersection(unrated))}

    def popular(frame: pl.DataFrame):
        order = frame["movieId"].value_counts().sort("count", "movieId", descending=True)["movieId"]
        return lambda user: [item for item in order.head(3000) if item not in seen[user]][:TOP]

    def ours(**options):
        return lambda user: [each.item for each in model.recommend(user, TOP, **options)]

    random = np.random.default_rng(0)
    contenders = {
        "Sortal": (ours(), wanted),
        "Most rated": (popular(known), wanted),
        "Most liked": (popular(known.filter(pl.col("rating") >= LIKED)), wanted),
        "Among unrated films, by text": (ours(unrated=True), wanted_unrated),
        "Among unrated films, at random": (
            lambda _: random.permutation(unrated)[:TOP],
            wanted_unrated,
        ),
    }
    return [
        [name, str(len(truth)), f"{np.mean([ndcg(rank(u), truth[u]) for u in sorted(truth)]):.4f}"]
        for name, (rank, truth) in contenders.items()
    ]


def film_texts(folder: Path) -> dict[int, str]:
    films = pl.read_parquet(folder / "movies.parquet")
    return {id: f"{title}\n{genres}" for id, title, genres in films.iter_rows()}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.reader", description=__doc__)
    parser.add_argument("corpora", type=Path)
    news, films = (parser.parse_args().corpora / own for own in ("20newsgroups", "movielens_small"))
    ratings = pl.read_parquet(films / "ratings.parquet")
    print_table("Films", ["", "Users", "nDCG at 10"], recommender_rows(ratings, film_texts(films)))
    header = ["Items rated", "Precision at 10", "Average precision", "Either, in random order"]
    print_table("Readers", header, reader_rows(read_split(news, "test")))
    header = ["Threshold", "Of the liked group", "Of others"]
    print_table("Changes reported", header, watch_rows(read_split(news, "test")))


if __name__ == "__main__":
    main()
