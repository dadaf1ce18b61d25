"""The scikit-learn pipeline, and the script that its user would run instead of `sortal`.

Usage: train DATA MODEL [TERMS] | evaluate MODEL DATA | predict MODEL [DATA]
"""

import pickle
import re
import sys
from functools import cache
from pathlib import Path

from joblib import parallel_config
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC


@cache
def _english():
    import Stemmer
    import stop_words

    return Stemmer.Stemmer("english"), frozenset(stop_words.get_stop_words("english"))


def stems(text: str) -> list[str]:
    stemmer, dropped = _english()
    return stemmer.stemWords([word for word in re.findall(r"\w+", text) if word not in dropped])


def vectorizer(terms: str = "words") -> TfidfVectorizer:
    options = {
        "characters": {"analyzer": "char"},
        "stems": {"tokenizer": stems, "token_pattern": None},
    }
    return TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, **options.get(terms, {}))


def fit(texts: list[str], labels: list, terms: str = "words"):
    if isinstance(labels[0], str):
        return make_pipeline(vectorizer(terms), LinearSVC()).fit(texts, labels), None
    binarizer = MultiLabelBinarizer()
    pipeline = make_pipeline(vectorizer(terms), OneVsRestClassifier(LinearSVC(), n_jobs=-1))
    with parallel_config("threading"):
        return pipeline.fit(texts, binarizer.fit_transform(labels)), binarizer


def read(path: str):
    from benchmarks.corpora import read_split

    return read_split(Path(path).parent, Path(path).stem)


def main(command: str, first: str, second: str | None = None, terms: str = "words") -> None:
    if command == "train":
        Path(second).write_bytes(pickle.dumps(fit(*read(first), terms)))
        return
    pipeline, binarizer = pickle.loads(Path(first).read_bytes())
    texts, labels = read(second) if second else (sys.stdin.read().splitlines(), None)
    answer = pipeline.predict(texts)
    if command == "predict":
        print(*(binarizer.inverse_transform(answer) if binarizer else answer), sep="\n")
        return
    from sklearn.metrics import classification_report

    truth = binarizer.transform(labels) if binarizer else labels
    print(classification_report(truth, answer, zero_division=0))


if __name__ == "__main__":
    main(*sys.argv[1:])
