"""Search beside bm25s, and relevance feedback, on a corpus with one label a document."""

import argparse
from itertools import islice
from pathlib import Path

import numpy as np

import sortal
from benchmarks.corpora import Split, read_split
from benchmarks.measure import fastest
from benchmarks.tables import print_table
from sortal.corpus.documents import as_documents
from sortal.index.terms import Terms

TOP, QUERY_WORDS, JUDGED_QUERIES = 10, 12, 1000


def queries_of(texts: list[str], words: int = QUERY_WORDS) -> list[str]:
    """A message's subject line, or else a text's first words."""
    subjects = (text.partition("Subject:")[2].partition("\n")[0].strip() or text for text in texts)
    return [" ".join(subject.split()[:words]) for subject in subjects]


def sortal_tokens(texts: list[str]) -> list[list[str]]:
    tokens = Terms().tokens(as_documents(texts))
    words = (word.strip() for word in tokens.spellings.strings())
    return [list(islice(words, size)) for size in np.diff(tokens.parts)]


def speed_rows(documents: list[str], queries: list[str], stop_words: bool) -> list[list[str]]:
    import bm25s

    dropped = list(bm25s.stopwords.STOPWORDS_EN) if stop_words else None

    def tokenized(texts: list[str], ids: bool = False):
        return bm25s.tokenize(
            texts, token_pattern=r"[^\W_]+", stopwords=dropped, return_ids=ids, show_progress=False
        )

    def their_index():
        peer = bm25s.BM25(k1=1.2, b=0.75, method="lucene", backend="numba")
        peer.index(tokenized(documents, ids=True), show_progress=False)
        return peer

    def our_index():
        (index := sortal.SearchIndex(documents, stop_words=dropped)).query("weighed")
        return index

    def theirs(tokens, threads):
        return peer.retrieve(tokens, k=TOP, n_threads=threads, show_progress=False)

    def ours():
        return [hits.ids for hits in index.query_all(queries, top=TOP, boolean=False)]

    peer, index, tokens, few = their_index(), our_index(), tokenized(queries), queries[:500]
    ours(), theirs(tokens, 0)  # which compiles both
    times = {
        "A batch, from text": (
            fastest(ours),
            min(fastest(lambda t=t: theirs(tokenized(queries), t)) for t in (0, -1)),
        ),
        "The same, bm25s given tokens": (
            fastest(ours),
            min(fastest(lambda t=t: theirs(tokens, t)) for t in (0, -1)),
        ),
    }
    rates = {name: [len(queries) / each for each in pair] for name, pair in times.items()}
    rates["One at a time"] = [
        len(few) / fastest(lambda: [index.query(own, boolean=False).ids for own in few]),
        len(few) / fastest(lambda: [theirs(tokenized([own]), 0) for own in few]),
    ]
    rates["Documents indexed"] = [len(documents) / fastest(own) for own in (our_index, their_index)]
    return [[name, f"{a:,.0f}", f"{b:,.0f}", f"{a / b:.1f}x"] for name, (a, b) in rates.items()]


def agreement(documents: list[str], queries: list[str]) -> list[str]:
    """Given the same tokens. bm25s leaves out BM25's constant factor, k1 + 1."""
    import bm25s

    peer = bm25s.BM25(k1=1.2, b=0.75, method="lucene", backend="numba")
    peer.index(sortal_tokens(documents), show_progress=False)
    tokens, same = sortal_tokens(queries), 0
    for own, hits in zip(
        tokens, sortal.SearchIndex(documents).query_all(queries, boolean=False), strict=True
    ):
        scores = 2.2 * peer.get_scores(own) if own else np.zeros(len(documents))
        best = np.sort(scores[scores > 0])[::-1][:TOP]
        same += len(best) == len(hits) and np.allclose([scores[hits.ids], hits.scores], best, 1e-5)
    return [f"{len(queries):,}", f"{same:,}"]


def feedback_rows(documents: Split, asked: Split) -> list[list[str]]:
    """The first ten are judged by their labels, and both rankings are then scored without them."""
    index, labels, rows = sortal.SearchIndex(documents.texts), np.array(documents.labels), []
    chosen = np.random.default_rng(0).permutation(len(asked.texts))[:JUDGED_QUERIES].tolist()
    queries = queries_of([asked.texts[row] for row in chosen])
    for ranking in ("bm25", "tfidf"):
        precisions = []
        for query, label in zip(queries, (asked.labels[row] for row in chosen), strict=True):
            given = {"ranking": ranking, "boolean": False, "top": TOP}
            seen = np.array(index.query(query, **given).ids, int)
            judged = {
                "relevant": seen[labels[seen] == label],
                "irrelevant": seen[labels[seen] != label],
            }
            answers = (index.query(query, exclude=seen, **given, **own) for own in ({}, judged))
            precisions.append([np.sum(labels[hits.ids] == label) / TOP for hits in answers])
        rows.append([ranking, *(f"{100 * each:.1f}" for each in np.mean(precisions, axis=0))])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.search", description=__doc__)
    parser.add_argument("corpus", type=Path)
    train, test = (read_split(parser.parse_args().corpus, name) for name in ("train", "test"))
    queries, header = queries_of(test.texts), ["A second", "Sortal", "bm25s", "Ratio"]
    print_table("All words", header, speed_rows(train.texts, queries, False))
    print_table("Without bm25s' stop words", header, speed_rows(train.texts, queries, True))
    print_table(
        "The same ten, but for ties", ["Queries", "Alike"], [agreement(train.texts, queries)]
    )
    print_table("Precision at 10", ["", "Before", "After feedback"], feedback_rows(train, test))


if __name__ == "__main__":
    main()
