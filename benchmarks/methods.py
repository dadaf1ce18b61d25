"""Every method: tuned, for its quality and time; and plain, beside its scikit-learn pipeline."""

import argparse
import sys
import warnings
from multiprocessing import TimeoutError as OutOfTime
from multiprocessing import get_context
from pathlib import Path
from statistics import geometric_mean

import sortal
from benchmarks.__main__ import USUAL
from benchmarks.corpora import read_split
from benchmarks.measure import fastest, timed
from benchmarks.quality import scores
from benchmarks.tables import print_table
from sortal.learners.registry import METHODS

PEER_SECONDS = 40  # a peer that takes longer is stopped, and its ratio is a lower bound
# NearestCentroid, the peer of rocchio, makes the matrix dense and so runs out of memory.
WITHOUT_PEER = ("nbsvm", "rocchio", "ripper", "winnow")


def peer(method: str):
    """The same model in scikit-learn, and whether it takes several labels by itself."""
    from sklearn import linear_model, naive_bayes, neighbors, neural_network, svm, tree
    from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

    tfidf, counts = TfidfVectorizer(sublinear_tf=True), CountVectorizer()
    presence, ten_passes = CountVectorizer(binary=True), {"max_iter": 10, "tol": None, "n_jobs": -1}
    delta_rule = {
        "loss": "squared_error",
        "learning_rate": "constant",
        "eta0": 0.2,
        "penalty": None,
    }
    return {
        "svm": (tfidf, svm.LinearSVC(), False),
        "logistic": (tfidf, linear_model.LogisticRegression(), False),
        "multinomial-nb": (counts, naive_bayes.MultinomialNB(), False),
        "bernoulli-nb": (presence, naive_bayes.BernoulliNB(), False),
        "complement-nb": (counts, naive_bayes.ComplementNB(), False),
        "knn": (tfidf, neighbors.KNeighborsClassifier(20, metric="cosine", n_jobs=-1), True),
        "tree": (presence, tree.DecisionTreeClassifier(criterion="entropy"), False),
        "llsf": (tfidf, linear_model.RidgeClassifier(alpha=0.5), True),
        "perceptron": (tfidf, linear_model.Perceptron(**ten_passes), False),
        "widrow-hoff": (tfidf, linear_model.SGDClassifier(**delta_rule, **ten_passes), False),
        "mlp": (tfidf, neural_network.MLPClassifier((128,), max_iter=5), True),
    }[method]


def time_peer(method: str, corpus: Path) -> float:
    from joblib import parallel_config
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MultiLabelBinarizer

    warnings.simplefilter("ignore")
    (texts, labels), test = read_split(corpus, "train"), read_split(corpus, "test")
    vectorizer, learner, takes_several = peer(method)
    if not isinstance(labels[0], str):
        labels = MultiLabelBinarizer().fit_transform(labels)
        learner = learner if takes_several else OneVsRestClassifier(learner, n_jobs=-1)
    with parallel_config("threading"):
        pipeline = make_pipeline(vectorizer, learner)
        return fastest(lambda: pipeline.fit(texts, labels).predict(test.texts), seconds=1)


def speed_row(method: str, corpora: list[Path]) -> list[str]:
    ratios, stopped = [], []
    for corpus in corpora:
        print(f"{corpus.name}: {method}", file=sys.stderr)
        train, test = read_split(corpus, "train"), read_split(corpus, "test")

        def run(train=train, test=test):
            return sortal.Classifier(method, tune=False).fit(*train).predict(test.texts)

        run()
        ours = fastest(run, seconds=1)
        with get_context("spawn").Pool(1) as pool:
            try:  # five seconds more are allowed for its start
                theirs = pool.apply_async(time_peer, (method, corpus)).get(PEER_SECONDS + 5)
            except OutOfTime:
                theirs = None
        ratios.append((theirs or PEER_SECONDS) / ours)
        stopped.append(theirs is None)
    cells = [f"{'> ' * late}{ratio:.0f}" for ratio, late in zip(ratios, stopped, strict=True)]
    return [f"`{method}`", *cells, f"**{'> ' * any(stopped)}{geometric_mean(ratios):.0f}**"]


def quality_row(method: str, corpora: list[Path]) -> list[str]:
    row = [f"`{method}`"]
    for corpus in corpora:
        train, classifier = read_split(corpus, "train"), sortal.Classifier(method)
        classifier.fit(train.texts[::50], train.labels[::50])  # loads or compiles its kernels
        seconds, _ = timed(classifier.fit, *train)
        row += [scores(sortal.evaluate(classifier, *read_split(corpus, "test"))), f"{seconds:.0f}"]
    return row


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.methods", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds a folder for each corpus")
    parser.add_argument("table", choices=["quality", "speed"])
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--corpora", nargs="+", metavar="NAME")
    arguments = parser.parse_args()
    names = arguments.corpora or (USUAL[:2] if arguments.table == "quality" else USUAL)
    corpora = [arguments.folder / name for name in names]
    if arguments.table == "quality":
        header = ["Method", *(cell for name in names for cell in (name, "Seconds"))]
        print_table("Tuned", header, (quality_row(m, corpora) for m in arguments.methods))
    else:
        rows = (speed_row(m, corpora) for m in arguments.methods if m not in WITHOUT_PEER)
        print_table("Plain, times as fast", ["Method", *names, "Geometric mean"], rows)


if __name__ == "__main__":
    main()
