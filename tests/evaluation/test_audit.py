import numpy as np
import pytest

import sortal
from sortal.corpus.documents import as_documents
from sortal.index.counted import CountedCorpus
from sortal.index.near_copies import near_copies


def of_kind(audit, kind):
    return [row for row in audit.rows() if row["finding"] == kind]


@pytest.mark.parametrize("multilabel", [False, True])
def test_changed_labels_come_first_with_the_right_one(topics, multilabel):
    texts, right = topics(1000, 5, multilabel, signal=0.5)
    labels, changed = list(right), [row for row in range(0, 990, 23) if len(set(right[row])) != 2]
    for row in changed:
        other = f"label{(row + 2) % 5:03}"
        labels[row] = [other] if multilabel else other
    top = of_kind(sortal.audit(texts, labels), "wrong label")[: len(changed)]
    cured = [row["id"] in changed and right[row["id"]][0] in row["suggested"] for row in top]
    assert np.mean(cured) > 0.9
    assert multilabel or all(row["suggested"] == right[row["id"]] for row in top)
    assert [row["score"] for row in top] == sorted((row["score"] for row in top), reverse=True)


def test_copies_near_copies_and_rare_labels(topics):
    texts, labels = topics(200, 2, words=40, signal=0.5)
    extra = {
        "copy": (texts[0].upper(), labels[0]),
        "conflict": (texts[0], labels[1]),
        "near": (texts[3] + " thanks", labels[3]),
        "typo": (texts[5][:80], "labl001"),
    }
    more_texts, more_labels = zip(*extra.values(), strict=True)
    audit = sortal.audit([*texts, *more_texts], [*labels, *more_labels], ids=[*range(200), *extra])

    def found(kind, *names):
        return [tuple(row[name] for name in names) for row in of_kind(audit, kind)]

    assert found("conflict", "id", "suggested", "other_id") == [("conflict", labels[0], 0)]
    assert found("near-duplicate", "id", "other_id") == [("copy", 0), ("near", 3)]
    assert found("rare label", "label", "suggested", "score") == [("labl001", labels[5], 1)]
    assert found("wrong label", "id") == [("conflict",)]
    assert audit.to_frame().height == len(audit.to_pandas()) == 5


def test_clean_data_and_too_little(topics, caplog):
    clean = sortal.audit(*topics(200, 2, signal=0.6))
    assert "nothing amiss" in str(clean)
    assert clean.to_frame().columns[:4] == ["finding", "id", "label", "suggested"]
    assert sortal.audit(["red", "!!"], ["a", "b"], top=1).counts["rare label"] == 2
    assert "no label can be judged" in caplog.text


def test_near_copies_are_those_that_all_pairs_give():
    random, texts = np.random.default_rng(0), []
    for _ in range(150):
        words = random.integers(500, size=random.integers(5, 60))
        for _ in range(3):
            words = np.where(random.random(len(words)) < 0.04, random.integers(500), words)
            texts.append(" ".join(map(str, words)))
    texts = list(dict.fromkeys(texts))
    terms = sortal.Vectorizer(ngrams=2, tf="binary", idf="none", normalize=False).fit_transform(
        texts
    )
    shared = (terms @ terms.T).toarray().astype(float)
    likest = np.tril(shared / (shared.diagonal() + shared.diagonal()[:, None] - shared), -1).max(1)
    found = near_copies(CountedCorpus(as_documents(texts), 1), 2)
    assert found.rows.tolist() == np.flatnonzero(likest >= 0.8).tolist() != []
    assert found.similarities == pytest.approx(likest[found.rows])
