import numpy as np
import pytest

import sortal
from sortal import Classifier, OptionError
from sortal.classifier import training, tuning


def settings(classifier):
    return classifier.model.summary.settings


def test_the_default_beats_the_plain_svm_on_unseen_word_forms(tickets):
    train, test = (
        (tickets.texts[rows], tickets.labels[rows]) for rows in (slice(280), slice(280, None))
    )
    assert (
        Classifier().fit(*train).score(*test)
        > Classifier(tune=False).fit(*train).score(*test) + 0.03
    )


def test_a_value_that_the_user_set_is_never_changed(topics):
    given = {"c": 1e-3, "ngrams": 3, "char_ngrams": 2, "idf": "plain", "min_df": 4, "alpha": 9}
    classifier = Classifier(**given).fit(*topics(600, 3))
    assert given.items() <= settings(classifier).items()
    assert [block.name for block in classifier.model.index.blocks] == ["words", "chars"]


def test_noisy_labels_get_more_regularisation(topics):
    texts, labels = topics(4000, 2, signal=0.5)
    noisy = np.where(np.random.default_rng(0).random(4000) < 0.3, labels[::-1], labels)
    assert settings(Classifier("svm").fit(texts, noisy))["c"] < 0.25


@pytest.mark.parametrize("method", ["svm", "multinomial-nb", "bernoulli-nb"])
def test_the_printed_settings_train_the_same_scorer(topics, method):
    texts, labels = topics(500, 4)
    tuned = Classifier(method).fit(texts, labels)
    plain = Classifier(tune=False, **settings(tuned)).fit(texts, labels)
    assert np.array_equal(plain.decision_function(texts), tuned.decision_function(texts))


def test_stop_words_are_not_brought_back_as_characters(tickets):
    classifier = Classifier(stop_words=["parcel"]).fit(tickets.texts, tickets.labels)
    assert classifier.categorize("parcel").unsure == "no known term"


@pytest.mark.parametrize("documents", [40, 400])
def test_choosing_does_not_flatter_the_estimate(topics, documents):
    samples = (topics(documents, 2, signal=0, seed=seed) for seed in range(4000 // documents))
    assert np.mean([Classifier().fit(*s).estimate_.accuracy for s in samples]) < 0.53


def test_a_rare_label_is_found_at_99_to_1(topics):
    def skewed(seed):
        texts, labels = topics(6000, 2, seed=seed)
        return texts[::2] + texts[1::200], labels[::2] + labels[1::200]

    report = sortal.evaluate(Classifier().fit(*skewed(0)), *skewed(1))
    assert report.baseline > 0.99
    assert report.per_label["label001"]["f1"] > 0.9


def test_a_long_tail_of_labels(topics):
    texts, labels = topics(2000, 200, signal=0.5)
    kept = [row for row in range(2000) if row // 200 < max(1, 10 - row % 200 // 10)]
    classifier = Classifier().fit([texts[row] for row in kept], [labels[row] for row in kept])
    assert classifier.score(*topics(400, 200, signal=0.5, seed=1)) > 0.9


def test_scripts_without_spaces():
    texts = ["今天是个阴天", "明天有雨", "天气很好", "股票大跌", "银行利率上调", "股市开盘"] * 2
    classifier = Classifier().fit(texts, (["weather"] * 3 + ["money"] * 3) * 2)
    assert classifier.predict(["后天是阴天", "股票利率"]).tolist() == ["weather", "money"]


@pytest.mark.parametrize("multilabel", [False, True])
def test_class_weights_trade_precision_for_recall(topics, multilabel):
    def skewed(seed):
        texts, labels = topics(3000, 2, confusion=0.7, seed=seed)
        texts, labels = texts[::2] + texts[1::20], labels[::2] + labels[1::20]
        return texts, [[label] for label in labels] if multilabel else labels

    recalls = [
        sortal.evaluate(
            Classifier(class_weight=weight, tune=not multilabel).fit(*skewed(0)), *skewed(1)
        ).per_label["label001"]["recall"]
        for weight in (None, "balanced", {"label001": 10})
    ]
    assert min(recalls[1:]) > recalls[0] + 0.03
    with pytest.raises(sortal.InputError, match="no label 'nobody'"):
        Classifier(class_weight={"nobody": 2}).fit(*skewed(0))


def test_rows_of_weight_zero_teach_nothing(topics):
    texts, labels = topics(400, 2)
    classifier = Classifier().fit(texts * 2, labels + labels[::-1], [1] * 400 + [0] * 400)
    assert classifier.score(*topics(200, 2, seed=1)) > 0.95


@pytest.mark.parametrize(("labels", "tune"), [(2, True), (12, True), (12, False)])
def test_max_size_is_met_and_its_cost_reported(topics, tmp_path, labels, tune):
    train, test = (topics(2000, labels, signal=0.15, seed=seed) for seed in (0, 1))
    whole, small = (Classifier(tune=tune, max_size=size).fit(*train) for size in (None, "20kB"))
    small.save(tmp_path / "small")
    assert 16_000 < (tmp_path / "small").stat().st_size <= 20_000
    assert sortal.load(tmp_path / "small").score(*test) > whole.score(*test) - 0.02
    if tune:
        cost = whole.estimate_.accuracy - small.estimate_.accuracy
        assert small.model.summary.size_cost == pytest.approx(cost)
    with pytest.raises(OptionError, match="no room for terms"):
        Classifier(tune=tune, max_size=1000).fit(*train)


@pytest.mark.parametrize(
    ("labels", "more", "options", "tuned_on"),
    [
        (320, 0, {}, 320),
        (321, 0, {}, 160),
        (321, 0, {"class_weight": "balanced"}, 321),
        (321, 200, {}, 160),
    ],
)
def test_hundreds_of_labels_are_tuned_on_some(topics, monkeypatch, labels, more, options, tuned_on):
    seen = []

    def tune(own, *rest):
        seen.append(len(own.labels.names))
        assert len(own.documents) >= more + 3 * tuned_on  # so the large labels are among them
        return tuning.tune(own, *rest)

    monkeypatch.setattr(training, "tune", tune)
    data = map(list.__add__, topics(3 * labels, labels), topics(more, 2, seed=2))
    classifier = Classifier(char_ngrams=0, **options).fit(*data)
    assert seen == [tuned_on]
    assert classifier.score(*topics(labels, labels, seed=1)) > 0.9


def test_a_split_with_few_of_very_many_labels_is_tuned_on_those(topics):
    texts, labels = topics(2200, 1100, words=6)
    curve = sortal.curve(texts, labels, shares=[0.002], holdout=0.5, char_ngrams=0)
    assert curve.to_dict()
