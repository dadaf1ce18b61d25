"""Learning from few examples, from names alone, in instalments, and from picked documents."""

import argparse
import logging
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from copy import copy
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import mean, median

import numpy as np

import sortal
from benchmarks.contenders import CORES
from benchmarks.corpora import Split, read_split
from benchmarks.measure import fastest, timed
from benchmarks.tables import print_table

SHOTS, NEW_LABEL_SHARE = 10, 0.13
PICKED, BUDGET = 100, 3000


def part(split: Split, rows) -> Split:
    return Split(*([column[row] for row in rows] for column in split))


def figures(classifier: sortal.Classifier, test: Split) -> list[float]:
    report = sortal.evaluate(classifier, *test)
    return [100 * report.accuracy, report.calibration_error]


def print_means(title: str, runs: list[dict[str, list[float]]]) -> None:
    rows = [
        [name, *map(format, np.mean([run[name] for run in runs], axis=0), (".2f", ".3f"))]
        for name in runs[0]
    ]
    print_table(title, ["", "Accuracy", "Calibration error"], rows)


def few_of_each(split: Split, seed: int) -> Split:
    order, labels = (
        np.random.default_rng(seed).permutation(len(split.texts)),
        np.array(split.labels),
    )
    return part(
        split, [row for name in np.unique(labels) for row in order[labels[order] == name][:SHOTS]]
    )


def embed(train: Split, test: Split, options: dict) -> None:
    named = sortal.Classifier(embed=True).fit_descriptions(train.labels)
    whole = {
        "Names alone": figures(named, test),
        "All, with the embedding": figures(sortal.Classifier(embed=True).fit(*train), test),
    }
    draws = [few_of_each(train, seed) for seed in range(3)]
    runs = [
        whole
        | {
            f"{SHOTS} a label, words": figures(sortal.Classifier().fit(*few), test),
            f"{SHOTS} a label, with the embedding": figures(
                sortal.Classifier(embed=True).fit(*few), test
            ),
            f"Names, then `learn` {SHOTS} a label": figures(copy(named).learn(*few), test),
        }
        for few in draws
    ]
    print_means("Few examples", runs)


def embedding_speed(_: Split, test: Split, options: dict) -> None:
    """The peer runs the fp32 graph on texts sorted by length, in its best way of three."""
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Padding, Tokenizer, Truncation

    from sortal.corpus.documents import as_documents
    from sortal.index.encoder import find_encoder

    encoder = find_encoder(True)
    tokenizer = Tokenizer.from_file(encoder.tokenizer)
    tokenizer.padding, tokenizer.truncation = Padding(), Truncation(encoder.record.max_tokens)
    tokenizer, graph = tokenizer.compile(), hf_hub_download(encoder.record.name, "onnx/model.onnx")

    def batched(size: int, workers: int) -> float:
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = CORES // workers
        session = onnxruntime.InferenceSession(graph, settings)

        def batch(texts: list[str]):
            encodings = tokenizer.encode_batch(texts)
            ids, mask = (
                np.array([getattr(e, n) for e in encodings]) for n in ("ids", "attention_mask")
            )
            given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
            return (session.run(None, given)[0] * mask[..., None]).sum(axis=1)

        def run():
            texts = sorted(test.texts, key=len)
            with ThreadPoolExecutor(workers) as pool:
                return list(
                    pool.map(batch, (texts[at : at + size] for at in range(0, len(texts), size)))
                )

        return fastest(run)

    ours = fastest(lambda: encoder.embed(as_documents(test.texts), None))
    rows = [
        [f"fp32, batches of {size}, {workers} at once", batched(size, workers)]
        for size, workers in ((32, 1), (128, 1), (32, CORES))
    ]
    rows = [
        [name, f"{len(test.texts) / s:,.0f}", f"{s / ours:.2f}"]
        for name, s in [["Sortal", ours], *rows]
    ]
    print_table("Embedding", ["", "Texts a second", "Sortal's lead"], rows)


def learn(train: Split, test: Split, options: dict) -> None:
    runs, labels, whole = [], np.array(train.labels), sortal.Classifier(**options).fit(*train)
    for seed in range(5):
        random = np.random.default_rng(seed)
        first, rest = np.array_split(random.permutation(len(labels)), 2)
        half = sortal.Classifier(**options).fit(*part(train, first))
        stepwise = copy(half)
        for rows in np.array_split(rest, 10):
            stepwise.learn(*part(train, rows))
        names = np.unique(labels)
        new = random.choice(names, max(round(NEW_LABEL_SHARE * len(names)), 1), replace=False)
        runs.append({
            "Trained on all": figures(whole, test),
            "Trained on half": figures(half, test),
            "Half, then the rest": figures(copy(half).learn(*part(train, rest)), test),
            "Half, then ten instalments": figures(stepwise, test),
        })  # fmt: skip
        if len(names) > 2:
            is_new = np.isin(labels, new)
            wider = sortal.Classifier(**options).fit(*part(train, np.flatnonzero(~is_new)))
            wider.learn(*part(train, np.flatnonzero(is_new)))
            theirs = part(test, np.flatnonzero(np.isin(test.labels, new)))
            runs[-1][f"Then {len(new)} new labels"] = figures(wider, test)
            runs[-1]["The new labels alone"] = figures(wider, theirs)
    print_means("Learning more, as a mean of five draws", runs)
    corrections(whole, test)


def corrections(classifier: sortal.Classifier, test: Split) -> None:
    before, truth, trials = classifier.predict(test.texts), np.array(test.labels), []
    for row in np.flatnonzero(before != truth)[:100]:
        seconds, taught = timed(copy(classifier).learn, *part(test, [row]))
        after = taught.predict(test.texts)
        broken = np.sum((before == truth) & (after != truth))
        trials.append((seconds, after[row] == truth[row], broken, np.sum(after != before) - 1))
    seconds, fixed, broken, changed = zip(*trials, strict=True)
    print(
        f"\nOne correction takes {1000 * median(seconds):.0f} ms, and fixed {sum(fixed)} of",
        end=" ",
    )
    print(
        f"{len(fixed)}. It changes {np.mean(changed):.2f} others and spoils {np.mean(broken):.2f}."
    )


def picked_curve(train: Split, test: Split, options: dict, seed: int) -> tuple[float, dict]:
    """What random labels give in the end, and what picked ones give on the way."""
    logging.disable()  # the first models lack some labels

    def trained(rows) -> sortal.Classifier:
        return sortal.Classifier(threads=1, **options).fit(*part(train, rows))

    order = np.random.default_rng(seed).permutation(len(train.texts))
    known, pool, curve = order[:PICKED], order[PICKED:], {}
    while len(known) <= 0.85 * BUDGET:
        classifier = trained(known)
        curve[len(known)] = classifier.score(*test)
        picked = classifier.pick(part(train, pool).texts, PICKED)
        known, pool = np.append(known, pool[picked]), np.delete(pool, picked)
    return trained(order[:BUDGET]).score(*test), curve


def pick(train: Split, test: Split, options: dict) -> None:
    """Mean curves, and where the picked one first reaches the random one's end."""
    with ProcessPoolExecutor(CORES, get_context("spawn")) as pool:
        goals, curves = zip(
            *pool.map(partial(picked_curve, train, test, options), range(5)), strict=True
        )
    means = {size: mean(curve[size] for curve in curves) for size in curves[0]}
    print(f"{BUDGET:,} random labels give {mean(goals):.2%}.")
    if size := next((size for size, score in means.items() if score >= mean(goals)), None):
        print(f"{size:,} picked ones give {means[size]:.2%}: {1 - size / BUDGET:.0%} fewer.")
    print(f"{max(means):,} picked ones give {means[max(means)]:.2%}.")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.learning", description=__doc__)
    tasks = {
        task.__name__.replace("_", "-"): task for task in (embed, embedding_speed, learn, pick)
    }
    parser.add_argument("task", choices=tasks)
    parser.add_argument("corpus", type=Path, help="a single-label corpus's folder")
    parser.add_argument("--method", default="auto")
    parser.add_argument(
        "--develop", action="store_true", help="test on a fifth of the training set"
    )
    arguments = parser.parse_args()
    train, test = (read_split(arguments.corpus, name) for name in ("train", "test"))
    if arguments.develop:
        order = np.random.default_rng(0).permutation(len(train.texts))
        train, test = part(train, order[len(order) // 5 :]), part(train, order[: len(order) // 5])
    tasks[arguments.task](train, test, {"method": arguments.method})


if __name__ == "__main__":
    main()
