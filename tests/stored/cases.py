"""What is stored, and what is asked of it. `python -m tests.stored.cases` adds missing files.

A file that is here stays as it is for good: later releases must open it and answer alike.
"""

import json
from contextlib import chdir
from pathlib import Path

import sortal
from sortal.base import container
from sortal.learners.registry import METHODS
from sortal.web.workbench.journal import Journal

HOME = Path(__file__).parent
EXAMPLES = HOME.parents[1] / "examples"
TEXTS = [
    "My parcel never came",
    "Please CANCEL my subscription!",
    "I was charged twice for order 1234567",
    "Crème brûlée, ＡＢＣ, 包裹没到 📦 and the parcels",
    "",
]
QUERIES = ["parcel", "包裹", "brûlée", '"my card" OR (cancelled AND NOT parcel)']


def documents(multilabel=False):
    tickets = sortal.read(EXAMPLES / "tickets.csv")
    wanted = ("billing", "cancellation", "delivery")
    pairs = [pair for pair in zip(tickets.texts, tickets.labels, strict=True) if pair[1] in wanted]
    pairs = [*pairs[:45], (TEXTS[3], "delivery")]
    if multilabel:
        pairs = [(text, [label] + ["mine"] * (" my " in text)) for text, label in pairs]
    return list(zip(*pairs, strict=True))


def trained(multilabel=False, **options):
    return lambda path: sortal.Classifier(**options).fit(*documents(multilabel)).save(path)


def make_two_labels(path):
    texts, labels = documents()
    fields = [{"subject": text[:15], "body": text} for text in texts]
    numbers = [int(label == "delivery") for label in labels]
    sortal.Classifier(min_df=2).fit(fields, numbers).save(path)


def make_many_labels(path):
    texts = [f"w{n} " + TEXTS[n % 3] * (n < 3) for n in range(1001)]
    sortal.Classifier("svm", tune=False).fit(texts * 2, [*range(1001)] * 2).save(path)


def make_with_embedding(path):
    """encoder/ is a table of random vectors for a few words."""
    with chdir(HOME):
        trained(embed="encoder", min_df=3)(path)
    description, sections, _ = container.read(path, lambda opened: opened)
    description["encoder"]["name"] = "/models/encoder"  # in place of where this checkout is
    container.write(path, container.Contents(description, sections))


def load(path):
    return sortal.load(path, embed=str(HOME / "encoder") if path.stem == "embedding" else None)


def make_index(path):
    texts = documents()[0]
    sortal.SearchIndex(texts, [f"T{n}" for n in range(len(texts))], stem="english").save(path)


def make_reading_list(path):
    from sortal.reader.store import Entry, Store, keep_entries, keep_source

    with sortal.ReadingList(path) as reader:
        reader.set_topic("parcels", "late deliveries")
        with (store := Store(path)).writing() as connection:
            feed = keep_source(connection, "https://example.org/feed", None, title="F", zone=0)
            page = {"title": "P", "zone": 0, "text": "Old text", "threshold": 0.05}
            keep_source(connection, "https://example.org/page", "parcels", **page)
            entries = (
                Entry(str(n), f"https://example.org/{n}", "", text, 1e9 + n)
                for n, text in enumerate(documents()[0][:20])
            )
            keep_entries(connection, entries, feed, 0)
        store.close()
        reader.rate(1, 1), reader.rate(2, 5), reader.open(3)


def make_journal(path):
    journal = Journal(path)
    journal.decide({"text": TEXTS[3]}, ["delivery"], "workbench")
    journal.undo(journal.decide({"text": TEXTS[0]}, ["billing"], "workbench"))
    journal.decide({"text": TEXTS[1]}, None, "workbench")
    journal.keep("rules", {"text": "delivery: parcel\n", "over": []})
    journal.close()


RULES = "delivery: parcel or courier\ncancellation: /cancel/i\n"
MAKERS = {
    "auto.sortal": trained(min_df=2),
    **{
        f"{method}.sortal": trained(
            method=method, tune=False, **{"hidden": 8} if method == "mlp" else {}
        )
        for method in METHODS
    },
    "several-labels.sortal": trained(True, min_df=2),
    "two-labels.sortal": make_two_labels,
    "many-labels.sortal": make_many_labels,
    "stems.sortal": trained(method="svm", stem="english", stop_words=["my", "the"], ngrams=2),
    "lsi.sortal": trained(method="knn", tune=False, lsi=5),
    "policy.sortal": trained(
        min_df=3, rules=RULES, label_map={"billing": "money"}, min_confidence=0.6, fallback="desk"
    ),
    "rules.sortal": lambda path: sortal.Classifier(rules=RULES).fit_rules().save(path),
    "embedding.sortal": make_with_embedding,
    "search.index": make_index,
    "reader.sqlite": make_reading_list,
    "workbench.sqlite": make_journal,
}


def answers(path):
    """Exact ones, and figures that another processor may round differently."""
    if path.suffix == ".sortal":
        results = load(path).categorize_all(TEXTS)
        figures = [p for result in results for p in list(result.scores.values())[:4]]
        return [[result.labels, result.unsure] for result in results], figures
    if path.suffix == ".index":
        hits = [
            hit for own in sortal.SearchIndex.load(path).query_all(QUERIES, top=3) for hit in own
        ]
        return [[hit.id, hit.snippet] for hit in hits], [hit.score for hit in hits]
    if path.stem == "reader":
        with sortal.ReadingList(path) as reader:
            items = [[*item[:4], rating] for item, rating in reader.ratings()]
            sources = [[own["address"], own["topic"]] for own in reader.sources()]
            unread = sorted(item.id for item in reader.unread())
            return [items, sources, reader.topics(), unread], []
    journal = Journal(path)
    stored = [journal.decisions(0), journal.note("rules")]
    journal.close()
    return json.loads(json.dumps(stored)), []


def main():
    (folder := HOME / f"format-{container.FORMAT}").mkdir(exist_ok=True)
    for name, make in MAKERS.items():
        if not (path := folder / name).exists():
            make(path)
            text = json.dumps(dict(zip(("exact", "figures"), answers(path), strict=True)))
            path.with_suffix(".json").write_text(text + "\n")


if __name__ == "__main__":
    main()
