from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

import sortal

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def tickets_path():
    return Path(__file__).parents[1] / "examples" / "tickets.csv"


@pytest.fixture(scope="session")
def tickets(tickets_path):
    return sortal.read(tickets_path)


@pytest.fixture(scope="session")
def topics():
    """Makes texts in which some words belong to the labels, and the rest are noise.

    `confusion` is the share of the former that speak for any label at all.
    """

    def make(documents, labels, multilabel=False, words=24, signal=0.3, seed=0, confusion=0):
        random = np.random.default_rng(seed)
        texts, answers = [], []
        for row in range(documents):
            own = {row % labels}
            if multilabel:
                own |= set(random.integers(labels, size=random.integers(2)).tolist())
            about = random.choice(sorted(own), words)
            about = np.where(
                random.random(words) < confusion, random.integers(labels, size=words), about
            )
            noise, own_words = random.zipf(1.3, words), random.zipf(1.8, words)
            telling = random.random(words) < signal
            texts.append(
                " ".join(
                    f"t{topic}w{word}" if tells else f"n{other}"
                    for topic, word, other, tells in zip(
                        about, own_words, noise, telling, strict=True
                    )
                )
            )
            names = [f"label{label:03}" for label in sorted(own)]
            answers.append(names if multilabel else names[0])
        return texts, answers

    return make
