"""`compare` beside scikit-learn's `cross_val_score`, and `audit` beside cleanlab."""

import argparse
from collections import defaultdict
from pathlib import Path
from statistics import mean

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import label_binarize, normalize

import sortal
from benchmarks.corpora import read_split
from benchmarks.measure import fastest, timed
from benchmarks.methods import peer
from benchmarks.tables import print_table

COMPARED = ("svm", "multinomial-nb", "rocchio", "knn")
SEEDS, CHANGED_SHARE = range(5), 0.05


class Centroids(ClassifierMixin, BaseEstimator):
    """Stands in for NearestCentroid, which makes the matrix dense and runs out of memory."""

    def fit(self, matrix, labels):
        self.classes_ = np.unique(labels)
        self.centroids_ = normalize(label_binarize(labels, classes=self.classes_).T @ matrix)
        return self

    def predict(self, matrix):
        return self.classes_[(matrix @ self.centroids_.T).argmax(axis=1)]


def compare(corpus: Path) -> None:
    texts, labels = read_split(corpus, "train")

    def ours():
        return sortal.compare(texts, labels, COMPARED, tune=False)

    scores, rows, total = ours().scores, [], 0.0
    seconds, folds = fastest(ours), StratifiedKFold(10, shuffle=True, random_state=0)
    for method in COMPARED:
        steps = (TfidfVectorizer(), Centroids()) if method == "rocchio" else peer(method)[:2]
        spent, theirs = timed(
            lambda steps=steps: cross_val_score(
                make_pipeline(*steps), texts, np.array(labels), cv=folds, n_jobs=-1
            )
        )
        rows.append([f"`{method}`", f"{mean(scores[method]):.1%}", f"{theirs.mean():.1%}"])
        total += spent
    rows.append(["Seconds for all", f"{seconds:.2f}", f"{total:.1f}"])
    print_table(
        f"Ten folds, {total / seconds:.1f} times as fast", ["", "Sortal", "scikit-learn"], rows
    )


def by_sortal(texts: list[str], labels: np.ndarray) -> list[int]:
    findings = sortal.audit(texts, labels).rows()
    return [row["id"] for row in findings if row["finding"] == "wrong label"]


def by_cleanlab(texts: list[str], labels: np.ndarray) -> list[int]:
    """Its usual recipe: five folds of logistic regression, here on words, pairs and characters."""
    from cleanlab.filter import find_label_issues

    features = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), sublinear_tf=True),
    )
    pipeline = make_pipeline(features, LogisticRegression(C=3, max_iter=200))
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    chances = cross_val_predict(
        pipeline, texts, labels, cv=folds, method="predict_proba", n_jobs=-1
    )
    # This filter and C did best on another draw of changes. Its default filter finds far fewer.
    ranked = find_label_issues(
        labels, chances, filter_by="predicted_neq_given", return_indices_ranked_by="self_confidence"
    )
    return ranked.tolist()


def audit(corpus: Path) -> None:
    texts, labels = read_split(corpus, "train")
    names, right = np.unique(labels, return_inverse=True)
    count, figures = round(CHANGED_SHARE * len(texts)), defaultdict(list)
    by_sortal(texts[::20], right[::20])  # loads or compiles its kernels
    for seed in SEEDS:
        random, noisy = np.random.default_rng(seed), right.copy()
        changed = random.choice(len(texts), count, replace=False)
        noisy[changed] = (right[changed] + random.integers(1, len(names), count)) % len(names)
        for name, find in (("Sortal", by_sortal), ("cleanlab", by_cleanlab)):
            seconds, suspects = timed(find, texts, noisy)
            figures[name].append((np.isin(suspects[:count], changed).sum() / count, seconds))
    rows = []
    for name, runs in figures.items():
        shares, seconds = np.array(runs).T
        span = f"{shares.min():.1%} to {shares.max():.1%}"
        rows.append([name, f"{shares.mean():.1%}", span, f"{seconds.mean():.1f}"])
    print_table(f"Changed rows among the top {count}", ["", "Mean", "Seeds", "Seconds"], rows)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.evaluation", description=__doc__)
    parser.add_argument("command", choices=["compare", "audit"])
    parser.add_argument("corpus", type=Path, help="a single-label corpus's folder")
    arguments = parser.parse_args()
    {"compare": compare, "audit": audit}[arguments.command](arguments.corpus)


if __name__ == "__main__":
    main()
